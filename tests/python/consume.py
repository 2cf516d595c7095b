# SPDX-License-Identifier: MIT
"""Usage: consume.py table|batches|parquet CAPTURE   Prints its rows, seconds and peak MiB.

Each is a process of its own, so that the peak is that of the one way of reading.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import rawpmu


def table(capture):
    return pa.table(rawpmu.read(capture))


def batches(capture):
    return sum(map(len, pa.RecordBatchReader.from_stream(rawpmu.read(capture))))


def parquet(capture):
    with tempfile.TemporaryDirectory(dir=Path(capture).parent) as folder:
        files = rawpmu.write_parquet(capture, folder, host="made-up")
        return sum(pq.read_metadata(file).num_rows for file in files)


if __name__ == "__main__":
    way = {"table": table, "batches": batches, "parquet": parquet}[sys.argv[1]]
    started = time.monotonic()
    result = way(sys.argv[2])
    seconds = time.monotonic() - started
    # getrusage() would include the peak of the process that started this one.
    peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(len(result) if way is table else result, seconds, peak_kib >> 10)
