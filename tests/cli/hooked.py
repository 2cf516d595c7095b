# SPDX-License-Identifier: MIT
"""Runs a command with and without `record --function`, and reads the books of its calls."""

import collections
import re
from typing import NamedTuple

from support import BUILD, RAWPMU, run
from test_record import Live

PROGRAMS = BUILD / "tests/programs/hooked"
CALLS, UNWINDING = PROGRAMS / "calls", PROGRAMS / "unwinding"
# This one is not position-independent, and its functions begin with endbr64.
FIXED_CALLS = PROGRAMS / "calls-fixed"
MOST_DEPTH = 64
MISSING = "passes may be missing"


class Books(NamedTuple):
    passes: int = 0
    abandoned: int = 0
    dropped: int = 0


def function_options(functions):
    return [word for name in functions for word in ("--function", name)]


def told(done):
    """The figures that the program gave to tell()."""
    return {name: int(figure) for name, figure in re.findall(r"told (\w+) (\S+)", done.stderr)}


class Hooked(Live):
    def recorder(self, functions, *command, options=()):
        hooks = function_options(functions)
        words = [RAWPMU, "record", "-o", self.capture, *hooks, *options, "--", *command]
        return [str(word) for word in words]

    def hook(self, functions, *command, options=(), status=0):
        """Records the command, which must print and end as it does without hooks."""
        plain = run(*command, cwd=self.scratch)
        self.assertEqual(plain.returncode, status, f"without hooks: {plain.stderr}")
        done = run(*self.recorder(functions, *command, options=options), cwd=self.scratch)
        self.assertEqual(done.returncode, status if status >= 0 else 128 - status, done.stderr)
        self.assertEqual(done.stdout, plain.stdout)
        self.assertEqual(list(self.rings.iterdir()), [])
        return done

    def books(self, loss_unknown=False):
        regions = self.json("report", self.capture)["regions"]
        for region in regions:
            self.assertEqual(region["loss_unknown"], loss_unknown, region["notes"])
            self.assertEqual((region["unmatched"], region["flags"]["invalid"]), (0, 0))
        return {r["name"]: Books(r["passes"], r["abandoned"], r["dropped"]) for r in regions}

    def check(self, expected, *command, options=(), status=0, loss_unknown=False):
        """Hooks the keys of `expected`, whose values are Books or just numbers of passes."""
        # Small rings are quicker to make, and this size holds 20,000 passes.
        done = self.hook(expected, *command, options=("--ring", 1, *options), status=status)
        wanted = {
            name.split("@")[0]: books if isinstance(books, Books) else Books(books)
            for name, books in expected.items()
        }
        self.assertEqual(self.books(loss_unknown), wanted, done.stderr)
        return done

    def tags(self, *arguments):
        return [one["tag"] for one in self.passes(*arguments)]

    def tags_by(self, key, *arguments):
        """A list of tags for each "pid" or "tid", with the shortest first."""
        groups = collections.defaultdict(list)
        for one in self.passes(*arguments):
            groups[one[key]].append(one["tag"])
        return sorted(groups.values(), key=len)

    def assert_missing(self, count, done):
        """Both the recorder and a reader of its capture must count the unmeasured calls."""
        report = run(RAWPMU, "report", self.capture)
        for text in done.stderr, report.stdout + report.stderr:
            self.assertRegex(" ".join(text.split()), rf"{MISSING}: [^:]*\b{count:,}\b")


def numbered(count):
    """The default tags of one thread's calls."""
    return list(range(1, count + 1))
