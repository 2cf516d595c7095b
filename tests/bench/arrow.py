# SPDX-License-Identifier: MIT
"""On this host: the Python package on 10 million made-up passes. tests/python/run starts it."""

import os
import subprocess
import sys

from support import BUILD, ROOT

PASSES, TRIES = 10_000_000, 5
CAPTURE = BUILD / "bench.rawpmu"
WAYS = {
    "table": "into an Arrow table",
    "batches": "as batches, one at a time",
    "parquet": "into Parquet",
}


def measure(way):
    command = [sys.executable, "-B", ROOT / "tests/python/consume.py", way, CAPTURE]
    rows, seconds, peak = subprocess.check_output(command, text=True).split()
    if int(rows) != PASSES:
        sys.exit(f"{way} gave {rows} rows")
    return float(seconds), int(peak)


program = "build/tests/python/many_passes"
subprocess.run(["make", "-s", "-C", ROOT, "all", program], check=True)
subprocess.run([ROOT / program, CAPTURE, str(PASSES)], check=True)
# Writing the capture to the disk would compete with reading it.
os.sync()
print(f"Python, 10 million passes in {CAPTURE.stat().st_size >> 20} MiB: best and worst of {TRIES}")
for way, title in WAYS.items():
    times, peaks = zip(*(measure(way) for _ in range(TRIES)), strict=True)
    print(f"  {title:26} {min(times):.2f} s to {max(times):.2f} s, {max(peaks)} MiB", flush=True)
CAPTURE.unlink()
