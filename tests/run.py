#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs the built tests, a job for each core, and counts their TAP results.

Usage: run.py [PATTERN...]   Only the jobs whose name holds a pattern.
       run.py --torture SEED  The long torture, and nothing else.
"""

import collections
import concurrent.futures
import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RESULT = re.compile(r"(not )?ok \d+ (?:- )?(.*?)(?: ?# SKIP ?(.*))?$")
CHATTER = re.compile(r"ok |TAP |1\.\.|# +(RUN|OK|SKIP|Starting|PASSED|Totals|\d+ skipped)")
JOB_TIMEOUT = 3600
# Some kernels randomise addresses more widely than older sanitizers can cope with.
FIXED_ADDRESSES = ["setarch", "-R"]

EVERY = sorted(
    {path.stem for path in (ROOT / "tests/selftests").glob("*.c")} - {"no_pmu"}
    | {"exact-clang", "exact-O0"}
)
USUAL = [name for name in EVERY if name not in ("endurance", "exact-O0")]
# What depends on the PMU's shape, and what depends on the kernel.
REGISTERS = ["exact", "device", "registers"]
KERNEL = ["device", "flags", "loss", "processes", "registers", "sharing"]
GUESTS = [
    ("skylake", "newest", EVERY),
    ("zen4", "newest", EVERY),
    ("sapphirerapids", "newest", USUAL),
    ("zen3", "newest", USUAL),
    ("alderlake", "newest", USUAL),
    ("arrowlake", "newest", ["exact", *KERNEL]),
    ("skylake,force-abort=1", "6.1", KERNEL),
    ("zen3,weak-lfence=1", "6.12", ["fence", *KERNEL]),
    ("none", "newest", ["no_pmu"]),
    ("perfmon2", "6.12", REGISTERS),
    ("perfmon2,version=3,gp=0xf", "6.12", REGISTERS),
    ("future", "newest", REGISTERS),
    ("k10", "6.1", REGISTERS),
]


def torture(cpu, kernel, *amounts):
    lab = [
        "tests/lab/run",
        "--cpu",
        cpu,
        "--kernel",
        kernel,
        "--cpus=3",
        f"--timeout={JOB_TIMEOUT}",
    ]
    return f"torture/{cpu}/{kernel}", [*lab, "tests/torture/in-guest", *map(str, amounts)]


def long_torture(seed):
    for kernel, rounds in (("debug", 4), ("rt", 20)):
        for cpu in ("skylake", "zen4"):
            yield torture(cpu, kernel, seed, 100_000, rounds)


def sanitized():
    command = f"TESTED_COMMAND={ROOT}/build/asan/rawpmu"
    for name in ("diff", "plan", "profile", "record", "report", "stat"):
        tap = [sys.executable, "-B", "tests/cli/tap.py", f"test_{name}"]
        yield f"asan/cli/test_{name}", [*FIXED_ADDRESSES, "env", command, *tap]
    for path in sorted((ROOT / "tests/unit").glob("*.c")):
        # These trials would take minutes, and test_diff runs the same code.
        program = [f"build/asan/tests/unit/{path.stem}", "-T", "false_alarms_and_power"]
        yield f"asan/unit/{path.stem}", [*FIXED_ADDRESSES, *program]
    # TSan's own shadow memory faults.
    not_faults = ["-T", "recording_takes_no_page_fault"]
    yield "tsan/unit/ring", [*FIXED_ADDRESSES, "build/tsan/tests/unit/ring", *not_faults]


def jobs():
    """The longest first, so that the cores finish together."""
    yield torture("skylake", "debug", 1, 2000, 1)
    yield torture("zen4", "rt", 1, 10000, 2)
    for path in sorted((ROOT / "tests/cli").glob("lab_*.py")):
        yield f"cli/{path.stem}", [sys.executable, "-B", "tests/cli/tap.py", path.stem]
    for cpu, kernel, names in GUESTS:
        lab = ["tests/lab/run", "--cpu", cpu, "--kernel", kernel, "--"]
        yield f"selftests/{cpu}/{kernel}", [*lab, "tests/selftests/in-guest", *names]
    for path in sorted((ROOT / "tests/unit").glob("*.c")):
        yield f"unit/{path.stem}", [f"build/tests/unit/{path.stem}"]
    for path in sorted((ROOT / "tests/cli").glob("test_*.py")):
        yield f"cli/{path.stem}", [sys.executable, "-B", "tests/cli/tap.py", path.stem]
    yield from sanitized()
    for path in sorted((ROOT / "tests/fuzz").glob("*.c")):
        yield f"fuzz/{path.stem}", ["tests/fuzz/run", path.stem]
    # Only tests that need neither the module nor root's powers run on the host itself.
    yield "selftests/host", ["tests/selftests/run", "exact", "no_pmu"]


def run(job):
    name, command = job
    started = time.monotonic()
    done = subprocess.run(
        ["timeout", str(JOB_TIMEOUT), *command],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    return name, done.returncode, done.stdout, time.monotonic() - started


def tally(status, output, skip_reasons):
    counts = collections.Counter()
    for match in filter(None, map(RESULT.match, output.splitlines())):
        kind = "failed" if match[1] else "passed" if match[3] is None else "skipped"
        counts[kind] += 1
        if kind == "skipped":
            skip_reasons[match[3]] += 1
    # A crash, a kernel warning or a job that ran nothing fails, whatever its tests said.
    if (status and not counts["failed"]) or not counts.total():
        counts["failed"] += 1
    return counts


def summary(counts):
    return ", ".join(f"{counts[kind]} {kind}" for kind in ("passed", "failed", "skipped"))


def main(patterns):
    chosen = [job for job in jobs() if not patterns or any(part in job[0] for part in patterns)]
    if patterns[:1] == ["--torture"]:
        chosen = list(long_torture(int(patterns[1])))
    if not chosen:
        sys.exit("no job matches; the jobs are " + " ".join(name for name, _ in jobs()))
    totals, skip_reasons = collections.Counter(), collections.Counter()
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for future in concurrent.futures.as_completed(pool.submit(run, job) for job in chosen):
            name, status, output, seconds = future.result()
            counts = tally(status, output, skip_reasons)
            totals += counts
            if counts["failed"]:
                print(*(line for line in output.splitlines() if not CHATTER.match(line)), sep="\n")
            verdict = "FAIL" if counts["failed"] else "ok"
            print(f"{verdict:4} {name:42} {seconds:5.1f} s  {summary(counts)}", flush=True)
    for reason, count in skip_reasons.most_common():
        print(f"skipped {count:3}: {reason}")
    print(summary(totals))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
