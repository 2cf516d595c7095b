# SPDX-License-Identifier: MIT
"""--where, --by, --field and --hex, on made-up captures."""

import csv
import html
import json
import random
import re

from captures import END, attach, header, passes, record, regions, stream
from support import RAWPMU, Case, run

HOSTILE = '<b>"x",\'y'


def make_passes():
    draw = random.Random(1)
    return [
        {
            "tag": draw.choice((0, 65, 255)) << 56 | i,
            "type": draw.choice((1, 2, 3, None)),
            "size": draw.randrange(-5, 1000),
            "parse": draw.randrange(100, 3000),
            "send": draw.randrange(100, 200),
            "instructions": draw.randrange(50, 60),
        }
        for i in range(300)
    ]


PASSES = make_passes()


def book(run_number=0, slow_type=None, names=("type", "size")):
    description = {"region": "book", "run": run_number, "values": names}
    description |= {"stages": ("parse", "send"), "events": ("instructions",)}
    records = []
    for i, x in enumerate(PASSES):
        parse = x["parse"] * (3 if slow_type and x["type"] == slow_type else 1)
        stages = [[parse, x["instructions"]], [x["send"], 0]]
        records.append(attach(record(x["tag"], stages, start=i << 20), (x["type"], x["size"])))
    return description, records


class Values(Case):
    def setUp(self):
        super().setUp()
        plain = {"region": "plain"}, [record(7, [[50]])]
        self.capture = self.file("capture", regions(book(), plain))

    def exported(self, *options):
        text = self.rawpmu("export", self.capture, "--region", "book", *options)
        return list(csv.DictReader(text.splitlines()))

    def test_where_keeps_what_python_would(self):
        def ns(x):
            return x["parse"] + x["send"]

        cases = {
            "type == 3 && ns > 2us": lambda x: x["type"] == 3 and ns(x) > 2000,
            "TYPE=1\r\n or not(size>=-2)and 1.5 \u00b5s<=parse": lambda x: (
                x["type"] == 1 or (x["size"] < -2 and x["parse"] >= 1500)
            ),
            # A comparison with an unknown value is neither true nor false.
            "!(type == 3)": lambda x: x["type"] in (1, 2),
            "type != 3 || size < 100": lambda x: x["type"] in (1, 2) or x["size"] < 100,
            "tag >= 0xff00000000000010": lambda x: x["tag"] >= 0xFF00000000000010,
            "venue == 'A' && low != 0": lambda x: x["tag"] >> 56 == 65 and x["tag"] & 1,
            'parse.instructions:u < 52 && "send.ns" > size': lambda x: (
                x["instructions"] < 52 and x["send"] > x["size"]
            ),
        }
        for condition, holds in cases.items():
            with self.subTest(condition):
                fields = "venue = TAG[63:56], low=tag[0]"
                tags = [
                    int(x["tag"]) for x in self.exported("--field", fields, "--where", condition)
                ]
                self.assertEqual(tags, [x["tag"] for x in PASSES if holds(x)])

    def test_by_gives_an_entry_for_each_value(self):
        options = ["--by", "type", "--where", "size < 900", "--where", "size > 9", "--worst", 1]
        done = run(RAWPMU, "report", self.capture, "--json", *options)
        self.assertIn("left out, for lack of 'type': plain", done.stderr)
        groups = json.loads(self.output(done))["regions"]
        self.assertEqual([x["by"] for x in groups], [{"type": x} for x in (1, 2, 3, None)])
        for group in groups:
            own = [x for x in PASSES if x["type"] == group["by"]["type"] and 9 < x["size"] < 900]
            slowest = max(own, key=lambda x: x["parse"] + x["send"])
            self.assertEqual((group["name"], group["passes"]), ("book", len(own)))
            self.assertEqual(group["stages"][0]["ns"]["min"], min(x["parse"] for x in own))
            self.assertEqual(group["worst"][0]["values"], {x: slowest[x] for x in ("type", "size")})

    def test_a_group_has_a_title_that_selects_it(self):
        options = ["--field", "venue=tag[56:63]", "--by", "venue,type", "--tail", "60"]
        text = self.rawpmu("explain", self.capture, *options, "--region", "book (venue=65,type=2)")
        count = sum(x["tag"] >> 56 == 65 and x["type"] == 2 for x in PASSES)
        self.assertRegex(text, rf"\ARegion book \(venue=65,type=2\): {count} passes")
        self.assertEqual(text.count("Region"), 1)

    def test_diff_pairs_the_groups_and_a_rule_holds_for_each(self):
        old = self.file("old", regions(*(book(i) for i in range(3))))
        new = self.file("new", regions(*(book(i, slow_type=2) for i in range(3))))
        options = ["--json", "--by", "type", "--allow-few", "--fail-if", "book.ns.p50 > +60%"]
        rules = json.loads(self.output(run(RAWPMU, "diff", old, new, *options), 1))["rules"]
        self.assertEqual([x["by"]["type"] for x in rules if x["verdict"] == "regression"], [2])
        self.assertEqual([x["change"] == 0 for x in rules], [True, False, True, True])

    def test_every_export_carries_the_values_and_names_stay_text(self):
        self.capture = self.file("capture", regions(book(names=(HOSTILE, "tag"))))
        wanted = [(f"{x['tag']:#x}", x["type"], x["size"]) for x in PASSES]
        rows = self.exported("--hex")
        found = [(x["tag"], int(x[HOSTILE]) if x[HOSTILE] else None, int(x["tag#2"])) for x in rows]
        self.assertEqual(found, wanted)
        lines = self.rawpmu("export", self.capture, "--json", "--hex").splitlines()
        trace = json.loads(self.rawpmu("export", self.capture, "-f", "perfetto", "--hex"))
        slices = [x["args"] for x in trace["traceEvents"] if x.get("cat") == "region"]
        for found in (map(json.loads, lines), slices):
            self.assertEqual([(x["tag"], *x["values"].values()) for x in found], wanted)
        page = self.rawpmu("report", self.capture, "--html")
        self.assertIn(HOSTILE, html.unescape(page))
        self.assertNotIn('<b>"', page)

    def test_openmetrics_has_a_label_for_each_name(self):
        fields = ["--field", "a.b=tag[0],a-b=tag[1]", "--by", "a.b,a-b"]
        text = self.rawpmu("export", self.capture, "-f", "openmetrics", *fields)
        labels = 'region="book",by_a_b="1",by_a_b2="0",backend="module"'
        self.assertIn(f'rawpmu_pass_seconds_count{{program="made-up",{labels}}} 75\n', text)
        self.assertEqual(text.count("rawpmu_dropped_passes_total{"), 2)

    def test_openmetrics_keeps_the_drops_of_a_region_in_which_nothing_matches(self):
        data = header(1) + stream(0, region="a") + passes([record(1, [[50]])], 0, dropped=7)
        data += stream(1, region="b") + passes([record(2, [[500]])], 1, dropped=9) + END
        export = ["export", self.file("drops", data), "-f", "openmetrics", "--where", "ns > 100"]
        drops = r'(?m)^rawpmu_dropped_passes_total{.*region="(.)".*} (\d+)$'
        self.assertEqual(re.findall(drops, self.rawpmu(*export)), [("a", "7"), ("b", "9")])
        self.assertEqual(re.findall(drops, self.rawpmu(*export, "--region", "b")), [("b", "9")])

    def test_refusals(self):
        cases = [
            ("--where", "", "a name or a number is missing"),
            ("--where", "type == 3 &", "expected && or || at '&'"),
            ("--where", "(type == 3", "')' is missing"),
            ("--where", "ns > 2 usec", "expected && or ||"),
            ("--where", "tag > 18446744073709551616", "at most 64 bits"),
            ("--where", "tag[3:0] == 1", "with --field"),
            ("--where", "instructions > 2us", "is not a time"),
            ("--where", "typ == 3", "is named 'typ'; there are type, size, tag"),
            ("--where", "(" * 17 + "ns > 1" + ")" * 17, "the limit of 16"),
            ("--where", "||".join(["ns>1"] * 65), "limit of 64 comparisons"),
            ("--where", "!" * 100000, "limit of 2047 bytes"),
            ("--by", "tag", "limit of 257 groups"),
            ("--by", "a,b,c,d,e", "the limit is 4"),
            ("--field", "x=tag[64:60]", "from 0 to 63"),
            ("--field", "x=type[3:0]", "a field is like"),
            ("--field", "type=tag[3:0]", "has a value named 'type'"),
        ]
        for flag, text, reason in cases:
            with self.subTest(text[:40]):
                self.refused(2, reason, "report", self.capture, flag, text)
        self.refused(3, "no pass of", "report", self.capture, "--where", "type > 3")
