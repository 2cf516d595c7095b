# SPDX-License-Identifier: MIT
"""On this host, with no counters: what explain finds in programs/patterned.

Usage: patterns.py [RUNS]
       patterns.py --store   records small captures into tests/fixtures/native
"""

import collections
import json
import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support import RAWPMU, ROOT
from verdicts import PATTERNED, named_in

PROGRAM = ROOT / "build/tests/programs/patterned"
STORED_PASSES = 20000
NO_COUNTERS = {**os.environ, "RAWPMU_BACKEND": "time"}


def record(fault, capture, *passes):
    command = [RAWPMU, "record", "-o", capture, "--", PROGRAM, fault, *passes]
    subprocess.run(command, check=True, capture_output=True, env=NO_COUNTERS)
    explained = subprocess.check_output([RAWPMU, "explain", "--json", capture])
    return named_in(json.loads(explained)["regions"][0])


def measure(capture, runs):
    for fault, planted in PATTERNED.items():
        named = collections.Counter(name for _ in range(runs) for name in record(fault, capture))
        found = (
            f"{planted} found in {named.pop(planted, 0)} of {runs}" if planted else f"{runs} runs"
        )
        others = ", ".join(f"{name} in {count}" for name, count in named.most_common())
        print(f"explain, {fault + ':':12}{found}; also named: {others or 'nothing'}", flush=True)


def store(capture):
    for fault in PATTERNED:
        print(fault, sorted(record(fault, capture, str(STORED_PASSES))))
        stored = ROOT / f"tests/fixtures/native/{fault}.rawpmu.xz"
        stored.write_bytes(lzma.compress(capture.read_bytes(), preset=9 | lzma.PRESET_EXTREME))


with tempfile.TemporaryDirectory() as folder:
    if sys.argv[1:] == ["--store"]:
        store(Path(folder, "capture"))
    else:
        measure(Path(folder, "capture"), int(sys.argv[1]) if sys.argv[1:] else 5)
