# SPDX-License-Identifier: MIT
"""The very first span and pass count exactly, however the program is linked."""

import json

from guest import SKYLAKE, GuestCase, on
from support import BUILD, ROOT

PROGRAM = """#include <rawpmu.h>
#include <stdio.h>
#define NOPS(count) __asm__ volatile(".rept " #count "\\nnop\\n.endr")
static rawpmu_region_t *region;
int main(void)
{
    struct rawpmu *pmu = rawpmu_open("instructions:u", NULL, NULL);
    struct rawpmu_span span;

    region = rawpmu_region(pmu, "first", "a,b");
    rawpmu_begin(pmu, &span);
    NOPS(20);
    rawpmu_end(pmu, &span);
    rawpmu_enter(region);
    NOPS(30);
    rawpmu_mark(region);
    NOPS(40);
    rawpmu_leave(region, 7);
    return printf("%ld\\n", rawpmu_count(pmu, &span, 0)) < 0;
}
"""
SHARED = [f"-L{BUILD}", "-lrawpmu", f"-Wl,-rpath,{BUILD},-z,lazy"]
WAYS = {
    "inline": ["gcc", *SHARED],
    "static": ["gcc", "-DRAWPMU_OUT_OF_LINE", BUILD / "librawpmu.a"],
    "shared": ["gcc", "-DRAWPMU_OUT_OF_LINE", *SHARED],
    "clang": ["clang", "-DRAWPMU_OUT_OF_LINE", "-no-pie", "-fno-pic", *SHARED],
}


class Linking(GuestCase):
    @on(SKYLAKE)
    def test_the_dynamic_linker_stays_out_of_the_window(self):
        source = self.file("first.c", PROGRAM)
        for name, (compiler, *flags) in WAYS.items():
            built = self.scratch / name
            self.succeed(compiler, "-O2", f"-I{ROOT}/lib/include", source, *flags, "-o", built)
        record = "rawpmu record --cpu 1 -o {0}.rawpmu ./{0} && rawpmu export -f jsonl {0}.rawpmu"
        found = {}
        for name, result in self.in_guest({name: record.format(name) for name in WAYS}).items():
            span, recorded = map(json.loads, self.output(result).splitlines())
            stages = [stage["counts"]["instructions:u"] for stage in recorded["stages"]]
            found[name] = [span, *stages]
        self.assertEqual(found, dict.fromkeys(WAYS, [20, 30, 40]))
