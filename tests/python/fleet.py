# SPDX-License-Identifier: MIT
"""Several hosts' captures as one folder, and the manual's query on it, for any engine."""

import collections
import datetime

import manual
import rawpmu
from captures import attach, record, regions
from made_up import HOUR, MIDNIGHT, hour_of_passes, starting_at
from support import BUILD

# Each is a host, a build, an hour after MIDNIGHT, and what else sets the capture apart.
MADE_UP = [
    ("007", "aa", -1, {"events": ["cycles"], "count": 1000}),
    ("007", "aa", 0, {"events": ["cycles"], "count": 1001}),
    ("007", "bb", 0, {"events": ["instructions"], "count": 2999}),
    ("7", "aa", 0, {"events": ["Cycles", "l1d.replacement"], "pmu": "emulated"}),
    ("7", "aa", 0, {"count": 2000}),
    ("7", "aa", 24, {"count": 1}),
]
ODD_REGIONS = ["a/b=c %41", "NULL", "__HIVE_DEFAULT_PARTITION__", "12", "..", "_zürich*"]


def statements(label):
    (text,) = (text for its_label, text in manual.blocks("sql") if its_label == label)
    return [statement for statement in text.split(";") if statement.strip()]


class Fleet:
    """The tests of a PackageCase that has query(), and has made the view `passes` in connect()."""

    def convert(self, paths):
        self.allow_warnings()
        for path in paths:
            rawpmu.write_parquet(path, self.scratch / "fleet")
        self.connect()

    def reported(self, *paths):
        (region,) = self.json("report", *paths, "--region", "tick-to-trade")["regions"]
        return region["ns"]["count"], region["ns"]["p99.9"]

    def fleet_query(self):
        (query,) = statements("fleet")
        return [tuple(row) for row in self.query(query)]

    def test_several_hosts_match_report(self):
        groups = collections.defaultdict(list)
        for number, (host, build, hour, more) in enumerate(MADE_UP):
            start = MIDNIGHT + hour * HOUR + number * 10**10
            wanted = hour_of_passes(start, number, host=host, build_id=build, **more)
            other = hour_of_passes(start, 99, 50, host=host, build_id=build, region="other")
            when = datetime.datetime.fromtimestamp(start // 10**9, datetime.UTC)
            key = host, build, more.get("pmu", "physical"), str(when.date()), when.hour
            groups[key].append(self.file(f"{number}.rawpmu", regions(wanted, other)))
        # A second capture of one host, build and hour; and one that is converted twice.
        extra = regions(hour_of_passes(MIDNIGHT + HOUR // 2, 50, host="007", build_id="bb"))
        groups["007", "bb", "physical", "2027-01-16", 0].append(self.file("extra.rawpmu", extra))
        self.convert([*self.scratch.glob("*.rawpmu"), self.scratch / "0.rawpmu"])
        expected = [(*key, *self.reported(*paths)) for key, paths in sorted(groups.items())]
        self.assertEqual(self.fleet_query(), expected)
        counts = self.query("SELECT count(cycles), count(instructions) FROM passes")
        self.assertEqual(tuple(counts[0]), (1000 + 1001 + 3000, 2999))

    def test_a_thinned_capture_matches_report(self):
        whole = self.file("whole.rawpmu", regions(hour_of_passes(MIDNIGHT, 1, 20000, host="h")))
        thinned = self.scratch / "thinned.rawpmu"
        self.succeed(BUILD / "tests/python/thin", whole, thinned, 5000)
        self.convert([thinned])
        ((*_, passes, slowest),) = self.fleet_query()
        self.assertEqual((passes, slowest), self.reported(thinned))
        self.assertEqual((passes, slowest), self.reported(whole))
        self.assertGreater(slowest, 5000)
        ((rows, context),) = self.query("SELECT count(*), count_if(weight = 0) FROM passes")
        self.assertTrue(0 < context < rows < passes / 4, (context, rows))

    def test_odd_names_and_the_largest_tag_survive(self):
        passes = [attach(record(2**64 - 1, [[5], [6]], start=1), [-(2**63) + 1])]
        keys = starting_at(MIDNIGHT, host="1e3", stages=["A b", "a B"], values=["v"])
        streams = [({**keys, "region": name}, passes) for name in ODD_REGIONS]
        self.convert([self.file("odd.rawpmu", regions(*streams))])
        quoted = ", ".join(f"{self.QUOTE}{name}{self.QUOTE}" for name in ("a b.ns", "a b.ns#2"))
        rows = self.query(f"SELECT region, host, tag, v, {quoted} FROM passes")
        expected = [(name, "1e3", 2**64 - 1, -(2**63) + 1, 5, 6) for name in ODD_REGIONS]
        self.assertEqual(sorted(map(tuple, rows)), sorted(expected))
