# SPDX-License-Identifier: MIT
"""Regions, stages and events that share a name stay apart, in diff and in all that is written."""

import csv
import json

import captures as c
from support import RAWPMU, Case, run

AB, XY = {"stages": ["a", "b"]}, {"stages": ["x", "y"]}
P_CORE, E_CORE = {"cpu.core_type": "cpu_core"}, {"cpu.core_type": "cpu_atom"}


def capture(*regions):
    """Each region is its description, and then for each stage its ticks and counts."""
    data = c.header()
    for number, (description, *stages) in enumerate(regions * 3):
        data += c.stream(number, number // len(regions), **description)
        data += c.passes([c.record(tag, stages) for tag in range(100)], number)
    return data + c.END


def distinct(pairs):
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


class Pairing(Case):
    def verdicts(self, old, new, rule="path.ns.p50 > +10%"):
        """The status and the verdicts, which must not depend on the order of the regions."""
        results = []
        for order in (1, -1):
            files = self.file("old", capture(*old)), self.file("new", capture(*new[::order]))
            self.done = run(RAWPMU, "diff", "--json", *files, "--fail-if", rule)
            rules = json.loads(self.done.stdout)["rules"]
            results.append((self.done.returncode, sorted(one["verdict"] for one in rules)))
        self.assertEqual(*results)
        return results[0]

    def test_each_region_is_compared_with_its_like(self):
        for one, other in (
            (AB, XY),
            (AB | P_CORE, AB | E_CORE),
            (AB | P_CORE, XY | P_CORE),
            (AB, AB | {"cpu.model": 143}),
        ):
            old = [(one, [100], [100]), (other, [900], [900])]
            self.assertEqual(self.verdicts(old, old), (0, ["passed", "passed"]))
            for new in (
                [(one, [500], [500]), (other, [100], [100])],
                [(one, [100], [100]), (other, [2000], [2000])],
            ):
                self.assertEqual(self.verdicts(old, new), (1, ["passed", "regression"]))

    def test_a_regression_shows_beside_a_new_namesake(self):
        new = [(AB, [500], [500]), (XY, [100], [100])]
        self.assertEqual(
            self.verdicts([(AB, [100], [100])], new), (1, ["could not measure", "regression"])
        )
        self.assertIn("region 'path [x,y]' of", self.done.stderr)

    def test_a_region_with_no_partner_never_passes(self):
        for one, other in (AB, XY), (AB | P_CORE, AB | E_CORE):
            alone = [(one, [100], [100])]
            both = [*alone, (other, [100], [100])]
            for old, new in (alone, both), (both, alone):
                self.assertEqual(self.verdicts(old, new), (3, ["could not measure", "passed"]))
        renamed = [({"stages": ["c", "d"]}, [100], [100]), (XY, [100], [100])]
        status, verdicts = self.verdicts([(AB, [100], [100])], renamed)
        self.assertEqual((status, set(verdicts)), (3, {"could not measure"}))

    def test_a_title_or_a_stage_picks_one_region(self):
        old = [(AB | P_CORE, [100], [100])]
        new = [*old, (XY | P_CORE, [900], [900])]
        for subject in "path [a,b]", "path (cpu_core) [a,b]", "path.a":
            self.assertEqual(self.verdicts(old, new, f"{subject}.ns.p50 > 10%"), (0, ["passed"]))
        report = self.json("report", self.scratch / "new", "--region", "path [x,y]")
        self.assertEqual([region["ns"]["p50"] for region in report["regions"]], [1800])

    def test_a_lone_region_may_change_its_stages_and_its_core(self):
        old, new = [(AB | P_CORE, [100], [100])], [(XY | E_CORE, [500], [500])]
        self.assertEqual(self.verdicts(old, new), (1, ["regression"]))

    def test_a_rule_holds_for_each_stage_and_event_of_its_name(self):
        twice = {"stages": ["a", "a"], "events": ["cycles", "cycles"]}
        old = [(twice, [100, 5, 5], [100, 5, 5])]
        for subject, first, second in (
            ("a.ns", [500, 5, 5], [100, 5, 5]),
            ("a.ns", [100, 5, 5], [500, 5, 5]),
            ("cycles", [100, 9, 5], [100, 5, 5]),
            ("cycles", [100, 5, 9], [100, 5, 5]),
        ):
            verdicts = self.verdicts(old, [(twice, first, second)], f"path.{subject}.p50 > 10%")
            self.assertEqual(verdicts, (1, ["passed", "regression"]))
        self.assertEqual(self.verdicts(old, old, "path.a#2.cycles#2.p50 > 0"), (0, ["passed"]))


class Keys(Case):
    def setUp(self):
        super().setUp()
        names = {"stages": ["a", "a", "a#2"], "events": ["cycles", "cycles", "tag", "a.ns", "ns"]}
        self.path = self.file("twice", capture((names, *[[100, 1, 2, 3, 4, 5]] * 3)))

    def test_json_has_each_key_once(self):
        for command in ["report", "--json"], ["explain", "--json"], ["export", "-f", "perfetto"]:
            json.loads(self.rawpmu(*command, self.path), object_pairs_hook=distinct)
        line = self.rawpmu("export", "--json", self.path).splitlines()[0]
        first = json.loads(line, object_pairs_hook=distinct)
        self.assertEqual(
            first["counts"], {"cycles": 3, "cycles#2": 6, "tag": 9, "a.ns": 12, "ns:u": 15}
        )
        self.assertEqual([stage["name"] for stage in first["stages"]], ["a", "a#3", "a#2"])

    def test_csv_has_each_column_once(self):
        headings, row, *_ = csv.reader(self.rawpmu("export", self.path).splitlines())
        cells = distinct(list(zip(headings, row, strict=True)))
        self.assertEqual(
            [cells[name] for name in ("tag", "tag#2", "ns", "cycles#2", "a#3.cycles#2")],
            ["0", "9", "300", "6", "2"],
        )

    def test_openmetrics_adds_no_namesakes_together(self):
        lines = self.rawpmu("export", "-f", "openmetrics", self.path).splitlines()
        counted = {line.split()[-1] for line in lines if line.startswith("rawpmu_counted_passes")}
        self.assertEqual(counted, {"300"})
