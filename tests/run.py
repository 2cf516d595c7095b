#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs the built tests, a job for each core, and counts their TAP results.

Usage: run.py TIER [PATTERN...]   TIER is check, test or test-all, as in make. With patterns, only
                                  the jobs whose name holds one.

Each job's whole output, with the time of each Python test, goes to build/logs.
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
LOGS = ROOT / "build/logs"
RESULT = re.compile(r"(not )?ok \d+ (?:- )?(.*?)(?: ?# SKIP ?(.*))?$")
CHATTER = re.compile(r"ok |TAP |1\.\.|# +(RUN|OK|SKIP|Starting|PASSED|Totals|\d+ skipped)")
JOB_TIMEOUT = 3600
# Some kernels randomise addresses more widely than older sanitizers can cope with.
FIXED_ADDRESSES = ["setarch", "-R"]
TIERS = ["check", "test", "test-all"]
TAP = [sys.executable, "-B", "tests/cli/tap.py"]
# The selftests that need neither the module nor root's powers.
HOST_SELFTESTS = ["exact", "no_pmu", "races", "released", "switches"]
# These test the headers, the build and the install, which the sanitizers do not see.
NOT_SANITIZED = {"test_header", "test_packaging", "test_build", "test_toolchains", "test_rust"}
# Only test-all repeats these under the sanitizers. They start the command very often or run long
# trials, on code that quicker jobs also take through the sanitizers.
SLOW_SANITIZED = {
    "test_books",
    "test_function_calls",
    "test_function_processes",
    "test_function_debian",
    "test_harmless",
    "explain",
    "threads",
}


def stems(pattern):
    return sorted(path.stem for path in (ROOT / "tests").glob(pattern))


def host_jobs(*selection):
    for name in stems("cli/test_*.py"):
        yield f"cli/{name}", [*TAP, *selection, name]
    for name in stems("unit/*.c"):
        yield f"unit/{name}", [f"build/tests/unit/{name}"]
    yield "selftests/host", ["tests/selftests/run", *HOST_SELFTESTS]


def sanitized_jobs(tier):
    command = ["env", f"TESTED_COMMAND={ROOT}/build/asan/rawpmu"]
    left_out = NOT_SANITIZED if tier == "test-all" else NOT_SANITIZED | SLOW_SANITIZED
    # Chromium and Prometheus would read the same bytes a second time.
    selection = [] if tier == "test-all" else ["--no-lab"]
    for name in stems("cli/test_*.py"):
        if name not in left_out:
            yield f"asan/cli/{name}", [*FIXED_ADDRESSES, *command, *TAP, *selection, name]
    for name in stems("unit/*.c"):
        # These trials would take minutes, and other tests run the same code.
        if name == "accuracy" or name in left_out:
            continue
        program = [f"build/asan/tests/unit/{name}", "-T", "false_alarms_and_power"]
        # clang puts the rare path of rawpmu_enter in line, and jumps over it.
        if name == "region_probes":
            program += ["-T", "no_jump_is_taken_inside_the_window"]
        yield f"asan/unit/{name}", [*FIXED_ADDRESSES, *program]
    # TSan's own shadow memory faults.
    not_faults = ["-T", "recording_takes_no_page_fault"]
    yield "tsan/unit/ring", [*FIXED_ADDRESSES, "build/tsan/tests/unit/ring", *not_faults]


def python_jobs(tier):
    for size, pattern in [("large", "slow_*")] * (tier == "test-all") + [("small", "test_*")]:
        for name in stems(f"python/{pattern}.py"):
            yield f"python/{name}", ["tests/python/run", size, "tests/cli/tap.py", name]


def guest_jobs(*selection):
    feed = [sys.executable, "-B", "tests/guest/feed.py", *selection]
    for name in subprocess.check_output(feed, cwd=ROOT, text=True).split():
        yield f"guest/{name}", [*feed, name]


def jobs(tier):
    """The longest first, so that the cores finish together."""
    if tier == "check":
        yield from host_jobs("--no-lab")
        return
    if tier == "test-all":
        yield "mutations", ["tests/mutations.py"]
        for name in stems("cli/slow_*.py"):
            yield f"cli/{name}", [*TAP, name]
        yield "prologues", [sys.executable, "-B", "tests/prologues/survey.py"]
        yield "lint/test_paths", ["sh", "-c", "scripts/lint test_paths && echo ok 1 test_paths"]
        for name in stems("fuzz/*.c"):
            yield f"fuzz/{name}", ["tests/fuzz/run", name]
    yield from guest_jobs(*["--all"] * (tier == "test-all"))
    yield from python_jobs(tier)
    yield from sanitized_jobs(tier)
    yield from host_jobs()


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


def main(tier, patterns):
    known = list(jobs(tier))
    chosen = [job for job in known if any(part in job[0] for part in patterns or [""])]
    if not chosen:
        sys.exit("no job matches; the jobs are " + " ".join(name for name, _ in known))
    LOGS.mkdir(parents=True, exist_ok=True)
    totals, skip_reasons = collections.Counter(), collections.Counter()
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for future in concurrent.futures.as_completed(pool.submit(run, job) for job in chosen):
            name, status, output, seconds = future.result()
            counts = tally(status, output, skip_reasons)
            totals += counts
            if counts["failed"]:
                print(*(line for line in output.splitlines() if not CHATTER.match(line)), sep="\n")
            log = LOGS / f"{name.replace('/', '-')}.tap"
            log.write_text(output)
            verdict = "FAIL" if counts["failed"] else "ok"
            print(f"{verdict:4} {name:46} {seconds:5.1f} s  {summary(counts)}", flush=True)
    for reason, count in skip_reasons.most_common():
        print(f"skipped {count:3}: {reason}")
    print(summary(totals))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]) if set(sys.argv[1:2]) & set(TIERS) else __doc__)
