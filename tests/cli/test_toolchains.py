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
MEASURED = """#include <rawpmu.h>
void decode(void), book(void), send(void);
#ifdef RAWPMU_DISABLE
#define USE(value) __asm__("" : : "r"(value))
#else
#define USE(value)
#endif
void pass(struct rawpmu_region *region, uint64_t tag)
{
    rawpmu_enter(region);
    decode();
    rawpmu_mark(region);
    book();
    rawpmu_mark(region);
    send();
    rawpmu_leave(region, tag);
    USE(tag);
}
void span(struct rawpmu *pmu, struct rawpmu_span *span)
{
    rawpmu_begin(pmu, span);
    book();
    rawpmu_end(pmu, span);
    USE(span);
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

    def sizes(self, compiler, *flags):
        """Of each function, with the part that gcc calls cold."""
        built, sizes = self.scratch / "measured.o", {"pass": 0, "span": 0}
        source = self.file("measured.c", MEASURED)
        self.succeed(compiler, "-O2", *flags, INCLUDE, "-c", source, "-o", built)
        symbols = self.succeed("nm", "-S", built)
        for size, name in re.findall(r"(\w+) [Tt] (pass|span)\b", symbols):
            sizes[name] += int(size, 16)
        return sizes

    def test_budgets_of_bytes(self):
        for compiler in ("gcc", "clang"):
            probed, bare = self.sizes(compiler), self.sizes(compiler, "-DRAWPMU_DISABLE")
            for name, budget in (("pass", 600), ("span", 300)):
                self.assertIn(probed[name] - bare[name], range(100, budget + 1), compiler)
