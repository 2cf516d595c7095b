# SPDX-License-Identifier: MIT
"""Packed and thinned chunks as the manual specifies them, and what each command says of them."""

import json
import re

from captures import END, header, record, stream, version_2_passes
from packed import packed_passes, thinned_passes
from support import RAWPMU, Case, run

STAGES = ("a", "b")
TIMES = [(100 + i % 50, 5000 + i if i % 100 == 99 else 900 + 7 * (i % 31)) for i in range(2000)]
ORDINARY = [times for times in TIMES if sum(times) <= 2000]


def timed(tag):
    return record(tag, [[ticks] for ticks in TIMES[tag]], start=10**6 + 10**4 * tag)


class Packed(Case):
    def test_it_reads_as_the_plain_records_do(self):
        start = header(2) + stream(stages=STAGES, events=["cycles", "instructions"])
        records = [
            record(i * i, [[50 + i, 70000 * i, 9], [300 - i, 5, i]], word=(i == 7) << 20)
            for i in range(40)
        ]
        plain = self.file("plain", start + version_2_passes(records) + END)
        packed = self.file("packed", start + packed_passes(records, counters=2) + END)
        self.assertEqual(self.rawpmu("export", packed), self.rawpmu("export", plain))


class Thinned(Case):
    """Of each hundred passes, one is a sample of 99, one is context, and the last is slow."""

    def setUp(self):
        super().setUp()
        weights = {40: 99, 98: 0, 99: 1}
        kept = [(i, weights[i % 100], timed(i)) for i in range(2000) if i % 100 in weights]
        start = header(2) + stream(stages=STAGES, **{"start.unix_ns": 10**18})
        self.thin = self.file("thin", start + thinned_passes(kept, ORDINARY, 2000) + END)
        self.whole = self.file("whole", start + version_2_passes([*map(timed, range(2000))]) + END)

    def region(self, command, *arguments):
        (region,) = self.json(command, *arguments)["regions"]
        return region

    def test_report_speaks_of_all_the_passes_and_says_how(self):
        thin, whole = (self.region("report", x, "--worst", 30) for x in (self.thin, self.whole))
        self.assertEqual(thin["thinned"], {"slower_than_ns": 2000, "kept": 60, "estimated": False})
        self.assertNotIn("thinned", whole)
        for key in ("count", "min", "max", "mean", "p99.9"):
            self.assertEqual(thin["ns"][key], whole["ns"][key], key)
        self.assertAlmostEqual(thin["ns"]["p50"], whole["ns"]["p50"], delta=4)
        self.assertEqual(thin["stages"][0], whole["stages"][0])
        self.assertEqual(thin["worst"], whole["worst"][:20])
        for options in ([], ["--html"]):
            text = self.rawpmu("report", self.thin, *options)
            self.assertIn("thinned to 60: the passes over 2,000 ns", text)
            self.assertIn("to within 0.4%", text)

    def test_a_query_or_a_cut_is_called_an_estimate(self):
        for options, passes, words in (
            (["--where", "tag < 1000"], 1000, "estimated from that sample"),
            (["--to", "9.7ms"], 1000, "edges are estimated from the sample, at 1,000"),
        ):
            region = self.region("report", self.thin, *options)
            self.assertEqual((region["passes"], region["thinned"]["estimated"]), (passes, True))
            self.assertIn(words, " ".join(region["notes"]))

    def test_a_window_between_two_kept_passes_is_not_called_empty(self):
        window = ["--from", "10us", "--to", "500us"]
        self.refused(3, "has kept no pass of that time", "report", self.thin, *window)

    def test_the_tail_starts_no_lower_than_the_threshold(self):
        region = self.region("explain", self.thin, "--tail", "p90")
        self.assertEqual((region["percentile"], region["threshold_ns"]), ("p99", 2001))
        self.assertEqual((region["typical"]["passes"], region["tail"]["passes"]), (2000, 20))
        self.assertIn("can start no lower", self.rawpmu("explain", self.thin, "--tail", "p90"))

    def test_every_export_has_the_weights(self):
        done = run(RAWPMU, "export", self.thin)
        self.assertIn("only some passes up to 2000 ns were kept", done.stderr)
        rows = [line.split(",") for line in self.output(done).splitlines()]
        self.assertEqual([row[-1] for row in rows[:4]], ["weight", "99", "0", "1"])
        line = self.rawpmu("export", "--json", self.thin, "--where", "tag == 198")
        self.assertEqual((json.loads(line)["weight"], json.loads(line)["sequence"]), (0, 198))
        events = json.loads(self.rawpmu("export", "-f", "perfetto", self.thin))["traceEvents"]
        self.assertEqual(sum(e["args"]["weight"] for e in events if e.get("cat") == "region"), 2000)
        thin, whole = (
            re.sub(r".*_sum.*", "", self.rawpmu("export", "-f", "openmetrics", x))
            for x in (self.thin, self.whole)
        )
        self.assertEqual(*(re.sub(r'.*le="1e-06".*', "", x) for x in (thin, whole)))

    def test_diff_does_not_take_the_rounding_for_a_change(self):
        rule = ["--fail-if", "path.ns.p50 > +0", "--fail-if", "path.ns.p50 < -0", "--allow-few"]
        done = run(RAWPMU, "diff", self.whole, self.thin, *rule)
        self.assertIn("may be out by 0.4%", done.stderr)
        self.assertNotEqual(done.returncode, 1, done.stdout)
        budget = ["diff", self.thin, "--allow-few", "--budget"]
        self.rawpmu(*budget, "path.ns.p90 <= 2us")
        self.refused(1, "", *budget, "path.ns.max <= 2us")

    def test_a_flow_is_refused(self):
        self.refused(3, "a flow needs every pass", "report", self.thin, "--flow", "path")
