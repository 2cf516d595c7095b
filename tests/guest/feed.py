#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Boots one guest, feeds it the tests that name its machine, and prints their results as TAP.

Usage: feed.py [--all]                     Lists the jobs of `make test`, or of `make test-all`.
       feed.py [--all] JOB [PATTERN...]    Runs a job's tests, or those whose name holds a pattern.

A job is a machine, or a module whose tests boot guests of their own.
"""

import importlib
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "cli"))
sys.dont_write_bytecode = True

import tap  # noqa: E402
from guest import REPEATS, USUAL_MACHINES, Guest  # noqa: E402


def usual_machines(test):
    """Those on which `make test` runs it."""
    slow_on = USUAL_MACHINES if tap.marked(test, "slow") else tap.marked(test, "slow_on") or ()
    machines = set(tap.marked(test, "machines") or ()) & set(USUAL_MACHINES) - set(slow_on)
    return {machine for machine in machines if REPEATS.get(machine) not in machines}


def jobs(everything):
    """{machine or module: tests}"""
    found = {machine: [] for machine in USUAL_MACHINES}
    for path in sorted(HERE.glob("test_*.py")):
        # Given a name, the loader would turn an ImportError into a test that names no machine.
        module = importlib.import_module(path.stem)
        for test in tap.tests_of(unittest.defaultTestLoader.loadTestsFromModule(module)):
            for job in tap.marked(test, "machines") or [path.stem]:
                if everything or job in usual_machines(test):
                    found.setdefault(job, []).append(test)
    return found


def main(arguments):
    everything = arguments[:1] == ["--all"]
    known = jobs(everything)
    if not arguments[everything:]:
        print(*known, sep="\n")
        return True
    name, *patterns = arguments[everything:]
    job = next((job for job in known if str(job) == name), None)
    if not job:
        sys.exit(f"no job {name}; the jobs are " + " ".join(map(str, known)))
    tests = [test for test in known[job] if any(part in test.id() for part in patterns or [""])]
    guest = Guest(job)
    for test in tests:
        test.guest = guest
        if tap.marked(test, "last"):
            test.addCleanup(guest.stop)
    try:
        return tap.run(sorted(tests, key=lambda test: bool(tap.marked(test, "last"))))
    finally:
        guest.stop()


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
