# SPDX-License-Identifier: MIT
"""Runs one unittest module of this folder, and prints its results as TAP."""

import sys
import unittest


class TapResult(unittest.TestResult):
    def report(self, verdict, test, directive=""):
        print(f"{verdict} {self.testsRun} {test.id()}{directive}", flush=True)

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


result = TapResult()
unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]).run(result)
sys.exit(not result.wasSuccessful())
