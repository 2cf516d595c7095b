# SPDX-License-Identifier: MIT
"""Programs whose probes go through LTO, COMDAT sections, Intel syntax and coroutines."""

import re

from support import BUILD, ROOT
from test_record import Live

INCLUDE = f"-I{ROOT}/lib/include"
STATIC = BUILD / "librawpmu.a"
# Both units have a copy of each function, and the linker discards one.
SHARED = """#include <rawpmu.h>
template <int tag> __attribute__((noinline)) void pass(rawpmu_region_t *region)
{
    rawpmu_enter(region);
    rawpmu_mark(region);
    rawpmu_leave(region, tag);
}
inline __attribute__((noinline)) void throws(rawpmu_region_t *region)
{
    rawpmu_guard guard(region, 2);
    guard.mark();
    throw 1;
}
"""
OTHER = f"""{SHARED}
void other(rawpmu_region_t *region)
{{
    pass<1>(region);
    throws(region);
}}
"""
MAIN = f"""{SHARED}
void other(rawpmu_region_t *region);
static thread_local rawpmu_span span;
int main()
{{
    rawpmu_opts opts = {{}};
    opts.size = sizeof(opts);
    opts.fence = RAWPMU_FENCE_NONE; // every probe then jumps to the library
    rawpmu *pmu = rawpmu_open("", &opts, nullptr);
    rawpmu_region_t *region = rawpmu_region(pmu, "r", "a,b");
    rawpmu_begin(pmu, &span);
    pass<1>(region);
    pass<1>(nullptr);
    try {{ throws(region); }} catch (int) {{}}
    try {{ other(region); }} catch (int) {{}}
    rawpmu_end(pmu, &span);
    return rawpmu_raw_ticks(pmu, &span) <= 0;
}}
"""
# The first guard ends while the second's pass is open, as when two coroutines overlap.
OVERLAP = """#include <rawpmu.h>
#include <memory>
#include <unistd.h>
int main()
{
    rawpmu_region_t *region = rawpmu_region(rawpmu_open("", nullptr, nullptr), "r", nullptr);
    for (int tag = 0; tag < 6; tag += 2) {
        auto first = std::make_unique<rawpmu_guard>(region, tag);
        rawpmu_guard second(region, tag + 1);
        if (tag)
            first->cancel();
        first.reset();
        usleep(2000);
    }
}
"""


class Toolchains(Live):
    def check_program(self, compiler, *flags, library=STATIC):
        sources = [self.file("main.cpp", MAIN), self.file("other.cpp", OTHER)]
        program = self.scratch / "program"
        warnings = ["-Wall", "-Wextra", "-Werror", "-Wl,--fatal-warnings"]
        self.succeed(compiler, *warnings, *flags, INCLUDE, *sources, library, "-o", program)
        self.record(program)
        found = [(p["tag"], "invalid" in p["flags"]) for p in self.passes()]
        self.assertEqual(found, [(1, False), (2, False)] * 2, (compiler, flags))

    def test_inline_functions_in_two_units(self):
        for compiler in ("g++", "clang++"):
            for flags in (
                "-O0",
                "-O2 -flto",
                "-Os -fPIC -ffunction-sections -Wl,--gc-sections -fcf-protection",
                "-O2 -g -fno-asynchronous-unwind-tables -static",
                "-O2 -masm=intel -DRAWPMU_OUT_OF_LINE",
            ):
                self.check_program(compiler, *flags.split())
        self.check_program("g++", "-O2", "-flto=2", "-flto-partition=max")

    def test_a_library_that_was_built_with_lto(self):
        build, flags = self.scratch / "build", "-O1 -flto=auto -ffat-lto-objects"
        settings = [f"BUILD={build}", f"CFLAGS={flags}", build / "librawpmu.a"]
        self.succeed("make", "-s", "-C", ROOT, *settings, env={"MAKEFLAGS": ""})
        self.check_program("g++", *flags.split(), library=build / "librawpmu.a")

    def test_a_guard_never_closes_anothers_pass(self):
        program = self.scratch / "program"
        for flags in ([], ["-DRAWPMU_OUT_OF_LINE"]):
            source = self.file("overlap.cpp", OVERLAP)
            self.succeed("g++", "-std=c++14", "-O2", *flags, INCLUDE, source, STATIC, "-o", program)
            said = self.record(program).stderr
            self.assertIn("enters with no leave: 3; leaves with no enter: 1", said)
            found = [(p["tag"], p["ns"] > 1900000) for p in self.passes()]
            self.assertEqual(found, [(1, True), (3, True), (5, True)])

    def test_budgets_of_bytes(self):
        table = self.succeed(ROOT / "tests/bench/code_size.py")
        for compiler in ("gcc", "clang"):
            of_pass, of_span = re.search(rf"{compiler} +(\d+) +(\d+)", table).groups()
            self.assertIn(int(of_pass), range(100, 601), compiler)
            self.assertIn(int(of_span), range(100, 301), compiler)
