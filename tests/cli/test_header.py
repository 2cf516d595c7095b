# SPDX-License-Identifier: MIT
"""The public header and the built libraries, as a user's compiler sees them."""

import re

from support import BUILD, ROOT, Case

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
INCLUDE = f"-I{ROOT}/lib/include"
PAIR = """#include <rawpmu.h>
void pair(struct rawpmu *pmu, struct rawpmu_span *span)
{
    rawpmu_begin(pmu, span);
    rawpmu_end(pmu, span);
}
"""
PROGRAM = f"""{PAIR}
int main(void)
{{
    struct rawpmu_span span;
    struct rawpmu *pmu = rawpmu_open("cycles", NULL, NULL);
    pair(pmu, &span);
    (void)rawpmu_read(pmu, 0);
    struct rawpmu_region *region = rawpmu_region(pmu, "r", "a,b");
    rawpmu_enter(region);
    rawpmu_mark(region);
    rawpmu_set(region, 0, -1);
    rawpmu_set(region, rawpmu_event_count(pmu), INT64_MAX);
    rawpmu_arrived(region, INT64_MAX);
    rawpmu_leave(region, 1);
    rawpmu_cancel(region);
    return !pmu || (rawpmu_raw_ticks(pmu, &span) > 0) != EXPECTED;
}}
"""


class Header(Case):
    def disassemble(self, compiler, *flags):
        output = self.scratch / "pair.o"
        self.succeed(compiler, "-O2", INCLUDE, *flags, "-c", self.file("p.c", PAIR), "-o", output)
        text = self.succeed("objdump", "-d", "--no-show-raw-insn", output)
        return re.findall(r"^ +([0-9a-f]+):\t(\w+) *(\S*)", text, re.MULTILINE)

    def test_languages_and_libraries(self):
        source, program = self.file("program.c", PROGRAM), self.scratch / "program"
        shared = [f"-L{BUILD}", "-lrawpmu", f"-Wl,-rpath,{BUILD}"]
        for compiler, language, standard, libraries in (
            ("gcc", "c", "c99", [BUILD / "librawpmu.a"]),
            ("clang", "c", "c99", shared),
            ("g++", "c++", "c++11", shared),
            ("clang++", "c++", "c++11", [BUILD / "librawpmu.a"]),
        ):
            for flags, links in (
                (["-O2", "-DEXPECTED=1"], libraries),
                (["-O0", "-DEXPECTED=1"], libraries),
                (["-O2", "-DEXPECTED=1", "-DRAWPMU_OUT_OF_LINE"], libraries),
                (["-O0", "-DEXPECTED=0", "-DRAWPMU_DISABLE"], []),
            ):
                options = [f"-std={standard}", *STRICT, *flags, INCLUDE, "-o", program]
                self.succeed(compiler, *options, "-x", language, source, "-x", "none", *links)
                self.succeed(program)

    def test_a_span_makes_no_call_and_takes_no_lock(self):
        for compiler in ("gcc", "clang"):
            used = {op for _, op, _ in self.disassemble(compiler)}
            self.assertEqual(used & {"rdpmc", "call", "syscall", "lock", "xchg"}, {"rdpmc"})

    def test_a_program_with_only_spans_asks_for_a_library_that_can_serve_them(self):
        source, program = ROOT / "docs/examples/span.c", self.scratch / "span"
        self.succeed("gcc", "-O2", INCLUDE, source, f"-L{BUILD}", "-lrawpmu", "-o", program)
        self.assertIn("Name: RAWPMU_0.2", self.succeed("readelf", "--version-info", program))

    def test_disabled_probes_leave_no_code(self):
        code = self.disassemble("gcc", "-DRAWPMU_DISABLE", "-fcf-protection=none")
        self.assertEqual([op for _, op, _ in code], ["ret"])

    def test_the_libraries_export_the_header_and_nothing_else(self):
        header = (ROOT / "lib/include/rawpmu.h").read_text()
        declared = set(re.findall(r"^[a-z].*\b(rawpmu_\w+)\(", header, re.MULTILINE))
        for library, flag in (("librawpmu.a", "-g"), ("librawpmu.so", "-D")):
            symbols = self.succeed("nm", flag, "--defined-only", BUILD / library)
            self.assertEqual(set(re.findall(r" [B-Z] (\w+)", symbols)), declared)
