#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints the bytes that the probes add to the measured function, with its cold part."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "lib/include"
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


def sizes(compiler, *flags):
    with tempfile.NamedTemporaryFile(suffix=".o") as built:
        command = [compiler, "-O2", *flags, f"-I{INCLUDE}", "-xc", "-c", "-", "-o", built.name]
        subprocess.run(command, input=MEASURED, text=True, check=True)
        symbols = subprocess.check_output(["nm", "-S", built.name], text=True)
    return [
        sum(int(size, 16) for size in re.findall(rf"(\w+) [Tt] {name}\b", symbols))
        for name in ("pass", "span")
    ]


print(f"{'Bytes in the measured function, at -O2':40}{'a three-stage pass':>20}{'a span':>8}")
for compiler in filter(shutil.which, ("gcc", "clang")):
    bare = sizes(compiler, "-DRAWPMU_DISABLE")
    for flags in ([], ["-DRAWPMU_OUT_OF_LINE"]):
        probed, name = sizes(compiler, *flags), " ".join([compiler, *flags])
        print(f"  {name:38}{probed[0] - bare[0]:20}{probed[1] - bare[1]:8}")
