# SPDX-License-Identifier: MIT
"""On this host: flows of a real pipeline against its own clock, and the blame for its faults."""

import csv
import json
import statistics
import tempfile

from support import BUILD, RAWPMU, run

RUNS, MESSAGES, GAP_NS, PLANTED = 10, 3000, 300_000, 1472
FAULTS = {"stall": "slow-pass", "burst": "burst", "sleep": "idle-consumer"}
FLOW = ["--flow", "first,middle,last"]


def p99(values):
    return sorted(values)[len(values) * 99 // 100]


def trial(capture, kind, fault):
    """The median error in nanoseconds, that of p99 as a share, and whether the blame is right."""
    relay = [BUILD / "tests/programs/relay", kind, fault, MESSAGES, GAP_NS]
    printed = run(RAWPMU, "record", "-o", capture, *relay, env={"RAWPMU_BACKEND": "time"}).stdout
    own = {int(tag): int(ns) for tag, ns in map(str.split, printed.splitlines())}
    rows = csv.DictReader(run(RAWPMU, "export", capture, *FLOW).stdout.splitlines())
    flow = {int(row["tag"]): int(row["ns"]) for row in rows}
    (explained,) = json.loads(run(RAWPMU, "explain", "--json", capture, *FLOW).stdout)["regions"]
    queue = explained["causes"][0].get("queue", {})
    return (
        statistics.median(abs(flow[tag] - ns) for tag, ns in own.items()),
        abs(p99(flow.values()) / p99(own.values()) - 1),
        (queue.get("behind"), queue.get("region")) == (FAULTS[fault], "middle")
        and abs(queue["tag"] - PLANTED) <= 10 * (fault == "burst"),
    )


with tempfile.TemporaryDirectory() as folder:
    for kind in ("threads", "processes"):
        for fault in FAULTS:
            trials = [trial(f"{folder}/capture", kind, fault) for _ in range(RUNS)]
            medians, tails, right = zip(*trials, strict=True)
            print(
                f"{kind:9} {fault:5}  median error at most {max(medians):.0f} ns,",
                f"p99 within {max(tails):.4%}, blamed rightly in {sum(right)} of {RUNS}",
            )
