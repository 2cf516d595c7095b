# SPDX-License-Identifier: MIT
"""Runs unittest's tests, and prints their results as TAP.

Usage: tap.py [--no-lab] MODULE[.CLASS[.TEST]]   --no-lab leaves out those marked uses_lab_root.
"""

import sys
import time
import unittest


class TapResult(unittest.TestResult):
    started = 0

    def startTest(self, test):
        super().startTest(test)
        self.started = time.monotonic()

    def report(self, verdict, test, directive=""):
        seconds = time.monotonic() - self.started
        print(f"{verdict} {self.testsRun} {test.id()} ({seconds:.1f} s){directive}", flush=True)

    def addSuccess(self, test):
        self.report("ok", test)

    def addSkip(self, test, reason):
        self.report("ok", test, f" # SKIP {reason}")

    def addError(self, test, err):
        super().addError(test, err)
        print(*(f"# {line}" for line in self.errors[-1][1].splitlines()), sep="\n")
        self.report("not ok", test)

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


def tests_of(suite):
    for member in suite:
        yield from tests_of(member) if isinstance(member, unittest.TestSuite) else [member]


def marked(test, mark):
    """The value that a decorator gave the test's method, or None."""
    return getattr(getattr(test, test.id().rsplit(".", 1)[1]), mark, None)


def run(tests):
    return unittest.TestSuite(tests).run(TapResult()).wasSuccessful()


if __name__ == "__main__":
    every = tests_of(unittest.defaultTestLoader.loadTestsFromName(sys.argv[-1]))
    no_lab = "--no-lab" in sys.argv
    sys.exit(not run(test for test in every if not (no_lab and marked(test, "uses_lab_root"))))
