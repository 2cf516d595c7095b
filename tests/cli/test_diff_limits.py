# SPDX-License-Identifier: MIT
"""diff's budgets, and what it makes of unusable passes and of a TSC that advances in steps."""

import json
import random
import xml.etree.ElementTree as xml

import captures as c
from support import RAWPMU, Case, run

LOST, INTERRUPTED, MIGRATED = 2, 1 << 22, 1 << 54
STAGED = {"stages": ["a", "b"], "events": ["cycles"]}


def capture(*runs, **description):
    data = c.header()
    for number, records in enumerate(runs):
        data += c.stream(number, number, **description) + c.passes(records, number)
    return data + c.END


def timed(*runs, **description):
    return capture(*([c.record(0, [[ns]]) for ns in times] for times in runs), **description)


def flagged(percent=0, word=0):
    one_run = [c.record(i, [[400, 50], [600, 70]], word * (i < 10 * percent)) for i in range(1000)]
    return capture(*[one_run] * 3, **STAGED)


def stepped(ns, seed, **description):
    """A path of that length, as a TSC that steps by 10 ns reads it."""
    phase = random.Random(seed).random
    runs = ([int(ns / 10 + phase()) * 10 for _ in range(2000)] for _ in range(3))
    return timed(*runs, **description)


class DiffCase(Case):
    def diff(self, *arguments):
        """The status. An argument that is bytes becomes a file."""
        parts = [
            self.file(f"{i}", a) if isinstance(a, bytes) else a for i, a in enumerate(arguments)
        ]
        self.done = run(RAWPMU, "diff", "--json", *parts)
        self.report = json.loads(self.done.stdout)
        return self.done.returncode


class Unusable(DiffCase):
    def test_a_side_that_is_mostly_unusable_is_not_measured(self):
        for word, options in (
            (LOST, []),
            (LOST, ["--fail-if", "path.ns.p50 > 10%", "--allow-few"]),
            (LOST, ["--fail-if", "path.b.ns.p50 > 10%"]),
            (MIGRATED, ["--fail-if", "path.cycles.p50 > 10%"]),
            (INTERRUPTED, ["--fail-if", "path.ns.p50 > 10%", "--clean"]),
        ):
            for sides in (flagged(), flagged(95, word)), (flagged(51, word), flagged()):
                self.assertEqual(self.diff(*sides, *options), 3)
                self.assertRegex(self.done.stdout, r"(2850|1530) of 3000 passes")
        self.assertEqual(self.diff(flagged(95, LOST), "--budget", "path.ns.p50 <= 1s"), 3)

    def test_a_smaller_loss_is_a_warning(self):
        self.assertEqual(self.diff(flagged(), flagged(20, LOST)), 0)
        (warning,) = self.report["warnings"]
        self.assertIn("600 of 3000 passes of 'path' (20%) are invalid", warning)

    def test_a_disturbance_that_keeps_the_value_is_no_loss(self):
        self.assertEqual(self.diff(flagged(), flagged(95, INTERRUPTED)), 0)
        self.assertEqual(self.report["warnings"], [])
        rule = "--fail-if", "path.ns.p50 > 10%"
        self.assertEqual(self.diff(flagged(), flagged(95, MIGRATED), *rule), 0)

    def test_passes_that_read_only_some_counters_are_no_loss(self):
        records = [c.record(i, [[400, 50]], trailer=[1 << i % 3]) for i in range(300)]
        events = ["cycles", "instructions", "branch-misses"]
        turns = capture(*[records] * 3, events=events, counters=1, mark_counters=1, record_bytes=64)
        self.assertEqual(self.diff(turns, turns, "--fail-if", "path.cycles.p50 > 0"), 0)
        self.assertEqual(self.report["warnings"], [])


class Steps(DiffCase):
    def test_a_change_within_the_step_is_no_alarm(self):
        for stated in {"tsc_step": 10}, {}:
            sides = stepped(34, 1, **stated), stepped(36, 2, **stated)
            self.assertEqual(self.diff(*sides, "--fail-if", "path.ns.p50 > +10%"), 4)
            (rule,) = self.report["rules"]
            self.assertEqual((rule["old"], rule["new"]), (30, 40))
            self.assertIn("advances by 10 ns", rule["reason"])
            for change in self.report["changes"]:
                self.assertTrue(change["low"] < 0 < change["high"], change)

    def test_two_steps_are_a_change_and_so_is_less_in_the_mean(self):
        for ns, statistic in (52, "p50"), (38, "mean"):
            sides = stepped(32, 1, tsc_step=10), stepped(ns, 2, tsc_step=10)
            self.assertEqual(self.diff(*sides, "--fail-if", f"path.ns.{statistic} > +10%"), 1)

    def test_a_mean_of_equal_readings_is_no_finer_than_the_step(self):
        sides = stepped(30, 1, tsc_step=10), stepped(40, 2, tsc_step=10)
        self.assertEqual(self.diff(*sides, "--fail-if", "path.ns.mean > +10%"), 4)

    def test_a_fine_clock_and_a_count_show_a_small_change(self):
        sides = (timed(*[list(range(ns, ns + 8)) * 128] * 3) for ns in (30, 35))
        self.assertEqual(self.diff(*sides, "--fail-if", "path.ns.p50 > +10%"), 1)
        sides = (
            capture(*[[c.record(0, [[30, count]])] * 99] * 3, events=["cycles"], tsc_step=10)
            for count in (30, 31)
        )
        self.assertEqual(self.diff(*sides, "--fail-if", "path.cycles.p50 > 0"), 1)

    def test_nothing_falls_by_more_than_all_of_it(self):
        self.diff(timed([500] * 99, [1000] * 99, [3000] * 99), timed(*[[50] * 99] * 3))
        median = self.report["changes"][0]
        self.assertEqual((median["old"], median["change"], median["low"]), (1500, -1450, -1500))


class Budgets(DiffCase):
    def test_a_bare_amount_is_a_change_and_gets_a_note(self):
        for amount, noted in ("500", True), ("0.5us", True), ("+500", False), ("50%", False):
            self.assertEqual(self.diff(flagged(), flagged(), f"--fail-if=path.ns.p99>{amount}"), 0)
            self.assertEqual("--budget" in self.done.stderr, noted)

    def test_units_and_edges(self):
        steady = timed(*[[1001] * 100] * 3)
        held = "<=1001", "<= 1001 NS ", "<=1.001us", "<=1.001 µs", "<2μS", "<=.001001Ms", "< 1 s"
        for status, limits in (0, held), (1, ("<1001", "<= 1us", "<=1e-6s", "<= 0")):
            for limit in limits:
                self.assertEqual(
                    self.diff(steady, "--budget", f"path.ns.p50{limit}"), status, limit
                )

    def test_stages_and_events_of_the_new_capture(self):
        budgets = ["path.a.ns.p99 <= 0.5us", "path.b.ns.mean <= 0.5us", "path.b.cycles.max <= 70"]
        options = [f"--budget={budget}" for budget in budgets]
        junit = self.scratch / "junit"
        self.assertEqual(self.diff(timed([9]), flagged(), *options, "--junit", junit), 1)
        self.assertEqual(
            [(one["value"], one["limit"], one["verdict"]) for one in self.report["budgets"]],
            [(400, 500, "passed"), (600, 500, "over budget"), (70, 70, "passed")],
        )
        self.assertEqual([len(case) for case in xml.parse(junit).getroot()], [0, 1, 0])
        text = run(RAWPMU, "diff", self.scratch / "1", *options).stdout
        self.assertRegex(text, r"path.b.ns.mean <= 0.5us +500 +600 +600 to 600 +over budget")

    def test_one_run_is_judged_with_a_warning(self):
        for limit, status in (700, 0), (500, 1):
            one_run = timed([400 + i * 7919 % 200 for i in range(1500)])
            self.assertEqual(self.diff(one_run, "--budget", f"path.ns.p99 <= {limit}"), status)
            self.assertIn("one run", self.done.stderr)

    def test_an_interval_that_straddles_is_inconclusive(self):
        uneven = timed([900] * 99, [1000] * 99, [1100] * 99)
        for limit in 950, 1050:
            self.assertEqual(self.diff(uneven, "--budget", f"path.ns.p50 <= {limit}"), 4)
            self.assertIn("straddles the budget", self.report["budgets"][0]["reason"])

    def test_one_pass_breaks_a_budget_on_the_maximum(self):
        spike = timed([100] * 99, [100] * 99, [100] * 99 + [2001])
        self.assertEqual(self.diff(spike, "--budget", "path.ns.max <= 2us"), 1)

    def test_few_passes_can_break_a_budget_but_not_meet_it(self):
        budget = "--budget", "path.ns.p99.9 <= 2us"
        self.assertEqual(self.diff(timed([100] * 500), *budget), 4)
        self.assertEqual(self.diff(timed([100] * 500), *budget, "--allow-few"), 0)
        self.assertEqual(self.diff(timed([100] * 499 + [3000]), *budget), 4)
        self.assertEqual(self.diff(timed([100] * 480 + [3000] * 20), *budget), 1)

    def test_what_is_not_there_is_not_measured(self):
        for subject in "typo.ns", "path.c.ns", "path.instructions":
            self.assertEqual(self.diff(flagged(), "--budget", f"{subject}.p50 <= 9999"), 3)

    def test_bad_budgets(self):
        for budget, reason in (
            ("path.cycles.p99 <= 2us", "no unit of time"),
            ("path.ns.p99 <= 10%", "absolute"),
            ("path.ns.p99 > 2us", "use <= or <"),
            ("path.ns.p99 <= 2 min", "ns, us, ms, s"),
            ("path.ns.p99 <= 2,000", "decimal point"),
            ("path.ns.p99 <= -1", "negative"),
            ("path.ns.p99 <= us", "a number must"),
            ("path.ns.p99 = 2us", "no <= or <"),
        ):
            self.refused(2, reason, "diff", "new", "--budget", budget)
        both = "--budget=a.ns.max<=1", "--fail-if=a.ns.max>1%"
        self.refused(2, "new capture is missing", "diff", "old", *both)
