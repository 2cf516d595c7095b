# SPDX-License-Identifier: MIT
"""--flow in each command, on made-up captures. tests/unit has the join and the blame."""

import csv
import json
import re

from captures import attach, record, regions
from support import RAWPMU, Case, run

EPOCH = 1_800_000_000 * 10**9
FLOW = ["--flow", "feed,book,send"]
# Tag 1 makes no order and tag 2 makes two. Tag 3's book begins early, and tag 9 has no tick.
FEED = [(0, 1000), (1, 2000), (2, 3000), (3, 4000)]
BOOK = [(0, 1150), (1, 2150), (2, 3150), (3, 4070)]
SEND = [(0, 1500), (2, 3600), (2, 3700), (3, 4400), (9, 5000)]


def pipeline(run_number=0, later=0, **descriptions):
    def hop(name, passes, times, given, **more):
        keys = {"region": name, "run": run_number, "events": ("instructions",), **more}
        delay = later if name == "send" else 0
        records = [record(tag, times, start=start + delay) for tag, start in passes]
        attached = [attach(x, given(tag)) for x, (tag, _) in zip(records, passes, strict=True)]
        return keys | descriptions.get(name, {}), attached

    return [
        hop("feed", FEED, [[100, 10]], lambda tag: [tag % 2], values=["type"], thread="reader"),
        hop("book", BOOK, [[120, 20], [80, 30]], lambda tag: [], stages=["match", "risk"]),
        hop("send", SEND, [[50, 5]], lambda tag: [tag + 10], values=["type"]),
    ]


class Flows(Case):
    def setUp(self):
        super().setUp()
        self.capture = self.file("capture", regions(*pipeline()))

    def test_a_flow_reads_as_one_region(self):
        options = ["--flow", " feed , book,send", "--worst", 1]
        (flow,) = self.json("report", self.capture, *options)["regions"]
        self.assertEqual((flow["name"], flow["passes"]), ("feed>book>send", 4))
        stages = {x["name"]: x for x in flow["stages"]}
        self.assertEqual(list(stages), ["feed", "wait:book", "book", "wait:send", "send"])
        self.assertEqual((flow["ns"]["min"], flow["ns"]["max"]), (450, 750))
        self.assertEqual(stages["wait:book"]["ns"]["min"], -30)
        inside = [(x["name"], x["counters"][0]["max"]) for x in stages["book"]["stages"]]
        self.assertEqual(inside, [("match", 20), ("risk", 30)])
        self.assertEqual(flow["counters"][0]["p50"], 65)
        self.assertEqual(stages["wait:send"]["counters"][0]["count"], 0)
        self.assertEqual(flow["worst"][0]["values"], {"type": 0, "send.type": 12})
        keys = ("joined", "no_earlier", "ambiguous", "no_later", "several_later", "overlapping")
        self.assertEqual(
            [[hop[key] for key in keys] for hop in flow["flow"]["hops"]],
            [[None, None, None, 0, 0, None], [4, 0, 0, 1, 1, 1], [4, 1, 0, None, None, 0]],
        )
        self.assertIn("has their tag: 1 of 5 passes of send", " ".join(flow["notes"]))

    def test_a_rate_leaves_out_the_waits_in_which_nothing_is_counted(self):
        events = {name: {"events": ["l1d.replacement"]} for name in ("feed", "book", "send")}
        capture = self.file("lines", regions(*pipeline(**events)))
        options = ["-M", "tma_info_memory_l1d_cache_fill_bw"]
        (flow,) = self.json("report", capture, *FLOW, *options)["regions"]
        rates = [x["metrics"][0]["value"] for x in (flow, *flow["stages"])]
        self.assertEqual(rates[2::2], [None, None])
        for rate, lines_per_ns in zip(
            rates[:2] + rates[3::2], (65 / 350, 0.1, 0.25, 0.1), strict=True
        ):
            self.assertAlmostEqual(rate, 64 * lines_per_ns, places=3)

    def test_messages_are_chosen_split_and_exported(self):
        options = [
            "--by",
            "feed.type",
            "--where",
            "wait:send < 300 && book.risk.instructions == 30",
        ]
        rows = csv.DictReader(self.rawpmu("export", self.capture, *FLOW, *options).splitlines())
        keys = ("region", "tag", "type", "ns", "wait:send.ns", "book.match.ns")
        self.assertEqual(
            [" ".join(row[key] for key in keys) for row in rows],
            [f"feed>book>send {x} 120" for x in ("0 0 550 150", "2 0 650 250", "3 1 450 130")],
        )
        done = self.refused(
            0, "1 of 5 passes of send", "export", self.capture, *FLOW, "-fprometheus"
        )
        self.assertRegex(done.stdout, r'_count.*region="feed>book>send".*stage="wait:send"} 4\n')

    def test_perfetto_has_an_arrow_for_each_link_and_a_name_for_each_thread(self):
        def events(*options):
            text = self.rawpmu("export", self.capture, *FLOW, "-f", "perfetto", *options)
            return json.loads(text)["traceEvents"]

        def slices(trace):
            return {
                (x["tid"], x["ts"]): x["args"]["tag"] for x in trace if x.get("cat") == "region"
            }

        trace = events()
        names = [x["args"]["name"] for x in trace if x["name"] == "thread_name"]
        self.assertEqual(names, ["reader", "book", "send"])
        self.assertEqual(len(slices(trace)), len(FEED + BOOK + SEND))
        ends = {}
        for x in (x for x in trace if x["ph"] in "sf"):
            tag = slices(trace)[x["tid"], round(x["ts"] - 0.001, 3)]
            ends.setdefault(x["id"], []).append(f"{x['ph']}{x['tid']}:{tag}")
        wanted = [[f"s1:{x}", f"f2:{x}"] for x in "023"] + [[f"s2:{x}", f"f3:{x}"] for x in "0223"]
        self.assertEqual(sorted(ends.values()), wanted)
        self.assertEqual(list(slices(events("--where", "tag == 2")).values()), ["2"] * 4)

    def test_the_waterfall_puts_each_stage_after_the_last(self):
        page = self.rawpmu("report", self.capture, *FLOW, "--html")
        typical, slowest, *_ = re.findall(r'<figure class="waterfall">(.*?)</figure>', page, re.S)
        self.assertIn("Typical: 550 ns", typical)
        self.assertIn("Slowest: 750 ns, tag 2", slowest)
        bars = re.findall(r'class="(\w+)" x="([\d.]+)"', slowest)
        starts = [f"{kind} {round(float(x) * 75 / 329)}0" for kind, x in bars]
        wanted = "work 00,wait 100,work 150,plain 150,plain 270,wait 350,work 700"
        self.assertEqual(",".join(starts), wanted)

    def test_diff_sees_a_longer_wait_that_no_region_shows(self):
        old, new = (
            self.file(name, regions(*(x for i in range(3) for x in pipeline(i, later))))
            for name, later in (("old", 0), ("new", 5000))
        )
        self.rawpmu("diff", old, new, "--allow-few", "--fail-if", "send.ns.p50 > +10%")
        rule = ["--fail-if", "feed>book>send.wait:send.ns.p50 > +1us"]
        done = run(RAWPMU, "diff", old, new, *FLOW, "--allow-few", "--json", *rule)
        self.assertEqual(json.loads(self.output(done, 1))["rules"][0]["change"], 5000)
        self.assertIn(
            "3 passes of 'feed>book>send' could not be joined", " ".join(done.stderr.split())
        )

    def test_refusals(self):
        twins = self.file("twins", regions(*pipeline(), *pipeline(book={"stages": ["a", "b"]})))
        damaged = bytearray(self.capture.read_bytes())
        damaged[-30] ^= 1
        cases = [
            (self.file("damaged", bytes(damaged)), "feed,send", 2, "fails its checksum"),
            (self.capture, "feed,bok", 3, "has no region 'bok'; it has feed, book, send"),
            (self.capture, "feed,,send", 2, "a flow is a list of regions"),
            (self.capture, "feed,book,feed", 2, "is in the flow twice"),
            (self.capture, "send,book", 3, "Their tags come later: check the flow's order"),
            (twins, "feed,book", 2, "choose 'book [match,risk]' or 'book [a,b]'"),
        ]
        for capture, flow, status, reason in cases:
            with self.subTest(flow):
                self.refused(status, reason, "report", capture, "--flow", flow)
        self.assertIn("book.b ", self.rawpmu("report", twins, "--flow", "book [a,b]"))


class Clocks(Case):
    """Unix time gains 100 ppm on the TSC, and from 300 ms on it gains 110."""

    @staticmethod
    def unix_ns(tsc):
        return EPOCH + tsc + tsc // 10**4 + max(tsc - 300 * 10**6, 0) // 10**5

    def pairs(self):
        return [(tsc, self.unix_ns(tsc)) for tsc in range(0, 10**9, 70 * 10**6)]

    def started(self, tsc, ahead=0, **more):
        keys = {"start.tsc": tsc + ahead, "start.unix_ns": self.unix_ns(tsc)}
        return keys | {"start.uncertainty": 40, **more}

    def test_arrivals_are_within_the_stated_error(self):
        starts = range(10**6, 9 * 10**8, 10**7)
        records = [attach(record(1, [[50]], start=x), (), self.unix_ns(x) - 7000) for x in starts]
        # These have no arrival, one in microseconds, and one on TAI.
        for late in (
            None,
            self.unix_ns(starts.stop) // 1000,
            self.unix_ns(starts.stop) + 37 * 10**9,
        ):
            records.append(attach(record(1, [[50]], start=starts.stop), (), late))
        capture = self.file("c", regions((self.started(1000), records), clocks=self.pairs()))
        (flow,) = self.json("report", capture, "--flow", "path")["regions"]
        wait, error = flow["stages"][0], flow["flow"]["arrival_error_ns"]
        self.assertEqual((wait["name"], wait["ns"]["count"]), ("wait:path", len(starts)))
        self.assertEqual((wait["ns"]["p50"], flow["ns"]["p50"]), (7000, 7050))
        self.assertTrue(7000 < wait["ns"]["max"] <= 7000 + error < 7700, (wait, error))
        notes = " ".join(flow["notes"])
        self.assertIn("2 arrival times are ignored", notes)
        self.assertIn("3 of 93 passes of path have no arrival time", notes)
        first = json.loads(self.rawpmu("export", "--json", capture).splitlines()[0])
        self.assertEqual(first["unix_ns"] - first["arrived_unix_ns"], 7000)

    def flow(self, ahead, clocks, **more):
        names = {"feed": 0, "book": ahead, "send": 0}
        keys = {name: self.started(10**8, skew, **more) for name, skew in names.items()}
        capture = self.file("c", regions(*pipeline(**keys), clocks=clocks))
        return run(RAWPMU, "report", "--json", capture, *FLOW)

    def error_of(self, done):
        return json.loads(self.output(done))["regions"][0]["flow"]["tsc_error_ns"]

    def test_tscs_that_disagree_are_refused_or_given_a_bound(self):
        self.assertEqual(self.error_of(self.flow(0, self.pairs(), clocksource="tsc")), 0)
        self.assertTrue(900 < self.error_of(self.flow(900, self.pairs())) < 2500)
        for source in ("tsc", "hpet"):
            refused = self.flow(50000, self.pairs(), clocksource=source)
            self.output(refused, 3)
            self.assertRegex(refused.stderr, r"TSCs disagree.*'book'.*at least 4\d{4} ns ahead")
        # With no pairs from the recorder, the clock may have been set instead.
        doubted = self.flow(50000, [])
        self.assertTrue(50000 < self.error_of(doubted) < 50200)
        self.assertIn("TSCs seem to be at least", doubted.stderr)
