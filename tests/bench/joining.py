# SPDX-License-Identifier: MIT
"""On this host: `rawpmu profile` joins made-up samples to as many passes, and draws them."""

import random
import subprocess
import tempfile
import time
from pathlib import Path

import captures
from samples import PID, addresses, mapping, perf_data, sample, time_of
from support import RAWPMU

PASSES_IN_A_CHUNK = 4000


def write(path, count):
    """Stacks are 8 deep. They have 4,096 shapes, and the sampled address is one of 200,000."""
    chance = random.Random(1)
    known = addresses(RAWPMU)
    text = [address for address in known.values() if known["_start"] < address < known["_fini"]]
    callers = [[chance.choice(text) + 1 for _ in range(7)] for _ in range(4096)]
    records, chunks = [mapping(Path(RAWPMU))], []
    for first in range(0, count, PASSES_IN_A_CHUNK):
        numbers = range(first, min(first + PASSES_IN_A_CHUNK, count))
        rows = [captures.record(i, [[1000, chance.randrange(2000, 9000)]]) for i in numbers]
        chunks.append(captures.passes(rows))
        for i in numbers:
            stack = [known["_start"] + chance.randrange(200000), *chance.choice(callers)]
            records.append(sample(stack, time_of(((i + 1) << 32) + 500)))
    path.write_bytes(perf_data(records))
    stream = captures.stream(events=["cycles"], pid=PID, tid=PID)
    Path(f"{path}.rawpmu").write_bytes(captures.header() + stream + b"".join(chunks) + captures.END)


with tempfile.TemporaryDirectory() as folder:
    data = Path(folder, "perf.data")
    for count in (250_000, 500_000, 1_000_000):
        write(data, count)
        started = time.monotonic()
        views = ["--html", f"{folder}/page.html", "--folded", f"{folder}/folded"]
        command = [RAWPMU, "profile", "-i", data, "--slowest", "1%", *views]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        print(f"rawpmu profile, {count:9,} samples: {time.monotonic() - started:.2f} s")
