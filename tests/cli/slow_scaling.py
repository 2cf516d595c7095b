# SPDX-License-Identifier: MIT
"""Work grows no faster than a capture does. It is counted in instructions, by valgrind."""

import re

import captures
from support import RAWPMU, Case, run

EXPORTS = [["export", "-f", name] for name in ("openmetrics", "csv", "jsonl", "perfetto")]
REPORT = ["report", "--json"]
# What sets the i-th stream of a capture apart from the others.
SHAPES = {
    "regions": lambda i: {"region": f"r{i}", "tid": 1},
    "threads": lambda i: {},
    "programs": lambda i: {"program": f"p{i}", "pid": i + 1},
}


class Scaling(Case):
    def instructions(self, command, shape, count):
        events = {"events": ["cycles", "instructions"]}
        passes = [captures.record(tag, [[100 + tag, 50, 60]]) for tag in range(2)]
        streams = [(events | SHAPES[shape](i), passes) for i in range(count)]
        capture = self.file("capture", captures.regions(*streams))
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no"]
        done = run(*counter, "--cachegrind-out-file=/dev/null", RAWPMU, *command, capture)
        self.assertIn(f"r{count - 1}" if shape == "regions" else "path", self.output(done))
        return int(re.search(r"I +refs: +([\d,]+)", done.stderr)[1].replace(",", ""))

    def check_linear(self, command, shape, most=1000):
        """A stream may cost a little more among many, since it is looked up in trees."""
        sizes = (most // 100, most // 10, most)
        few, some, many = (self.instructions(command, shape, size) for size in sizes)
        with self.subTest(command=command, shape=shape):
            self.assertLess(many - some, 1.25 * 10 * (some - few))

    def test_each_export_and_report_is_linear_in_the_regions(self):
        for command in EXPORTS:
            self.check_linear(command, "regions")
        self.check_linear(REPORT, "regions", most=200)

    def test_they_are_linear_in_threads_and_programs(self):
        for command in (EXPORTS[0], EXPORTS[3], REPORT):
            self.check_linear(command, "threads")
            self.check_linear(command, "programs")

    def test_groups_are_linear_in_the_regions(self):
        self.check_linear([*EXPORTS[0], "--by", "tag"], "regions")

    def test_a_report_reads_its_cpus_table_once(self):
        one, two = (self.instructions(REPORT, "regions", n) for n in (1, 2))
        self.assertLess(two, 1.25 * one)
