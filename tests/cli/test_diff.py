# SPDX-License-Identifier: MIT
"""diff's rules, statuses and reports."""

import json
import xml.etree.ElementTree as xml

import captures as c
from support import RAWPMU, Case, run

TIMES = [400 + i * 7919 % 200 for i in range(1500)]
RULE = ["--fail-if", "path.ns.p99 > +10%"]


class Diff(Case):
    def status(self, new, *arguments, old=None):
        old = old or c.runs_of(TIMES)
        self.done = run(RAWPMU, "diff", self.file("old", old), self.file("new", new), *arguments)
        return self.done.returncode

    def test_equal_and_slower_builds(self):
        slower = c.runs_of([ns * 5 // 4 for ns in TIMES])
        self.assertEqual(self.status(c.runs_of(TIMES), *RULE), 0)
        self.assertIn("no detectable change", self.done.stdout)
        self.assertEqual(self.status(slower), 0)
        self.assertEqual(self.status(slower, "--fail-if", " path.NS.mean>200 "), 0)
        self.assertEqual(self.status(slower, "--json", *RULE), 1)
        (rule,) = json.loads(self.done.stdout)["rules"]
        self.assertAlmostEqual(rule["relative_change"], 0.25, delta=0.01)
        self.assertTrue(0 < rule["low"] < rule["change"] < rule["high"])

    def test_too_little_is_inconclusive_unless_overridden(self):
        for new, rule, reason in (
            (c.runs_of(TIMES, runs=2), "path.ns.p50 > 20%", "too few runs"),
            (c.runs_of(TIMES), "path.ns.p99.9 > 20%", "too few passes"),
        ):
            self.assertEqual(self.status(new, "--fail-if", rule), 4)
            self.assertIn(reason, self.done.stdout)
            self.assertEqual(self.status(new, "--fail-if", rule, "--allow-few"), 0)

    def test_what_was_not_measured_never_passes(self):
        counted = c.runs_of(TIMES, events=["cycles"])
        rule = ["--fail-if", "path.cycles.p50 > 1%", "--allow-few"]
        self.assertEqual(self.status(counted, *rule, old=counted), 0)
        never = c.header() + c.stream(events=["cycles"], counters=0, mark_counters=0)
        for new, reason in (
            (c.header() + c.END, "is empty"),
            (c.runs_of(TIMES, region="renamed"), "has no region 'path'"),
            (c.runs_of(TIMES), "has no event cycles:u"),
            (never + c.passes([c.record(0, [[9]])]) + c.END, "has no value of cycles:u"),
        ):
            self.assertEqual(self.status(new, *rule, old=counted), 3)
            self.assertIn(reason, self.done.stdout + self.done.stderr)
        self.assertEqual(self.status(counted, "--fail-if", "typo.ns.p50 > 1%"), 3)

    def test_warnings(self):
        other = {"backend": "perf", "fence": "none", "cpu.brand": "another"}
        self.assertEqual(self.status(c.runs_of(TIMES, events=["cycles"], **other), *RULE), 0)
        for what in ("CPU", "backend", "events", "fencing", "counters in a pass"):
            self.assertIn(f"differ in {what}:", self.done.stderr)

    def test_one_run_that_was_measured_otherwise_is_a_warning(self):
        last = c.stream(5, 5, backend="time") + c.passes([c.record(0, [[400]])], 5)
        mixed = c.runs_of(TIMES).removesuffix(c.END) + last + c.END
        for old, new in ((c.runs_of(TIMES), mixed), (mixed, c.runs_of(TIMES))):
            self.status(new, old=old)
            self.assertIn("differ in backend: module, and then time", self.done.stderr)

    def test_names_with_dots_and_markup_in_junit(self):
        named = {"region": 'a.b<"&', "stages": ["c.d"], "events": ["uops.any"]}
        old, new = c.runs_of(TIMES, **named), c.runs_of([2 * ns for ns in TIMES], **named)
        rules = ['a.b<"&.c.d.uops.any.p50 > 0', 'a.b<"&.ns.p99 > 5%', "none.ns.max < -1%"]
        options = [part for rule in rules for part in ("--fail-if", rule)]
        self.assertEqual(self.status(new, *options, "--junit", self.scratch / "j", old=old), 1)
        cases = xml.parse(self.scratch / "j").getroot()
        self.assertEqual([case.get("name") for case in cases], rules)
        self.assertEqual([[e.tag for e in case] for case in cases], [[], ["failure"], ["error"]])

    def test_long_rules_and_warnings_arrive_whole(self):
        rule, brand = "x" * 5000 + ".ns.p50 > 1%", "y" * 5000
        self.assertEqual(
            self.status(c.runs_of(TIMES, **{"cpu.brand": brand}), "--fail-if", rule), 3
        )
        self.assertIn(rule, self.done.stdout)
        self.assertIn(brand, self.done.stderr)
        self.refused(2, f"'{rule}%': the change", "diff", "--fail-if", f"{rule}%")

    def test_bad_rules(self):
        for rule in ("path.ns.p99", "path.p99 > 1", "path.ns.p101 > 1", "path.ns.p99 > 1,5%"):
            self.refused(2, "A rule is like", "diff", "old", "new", "--fail-if", rule)
