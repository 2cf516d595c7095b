# SPDX-License-Identifier: MIT
"""report, explain and export, on captures whose answers are known."""

import csv
import io
import json
import re

import captures as c
from support import RAWPMU, ROOT, Case, in_lab_root, run, uses_lab_root

INTERRUPT = 1 << 22
HOSTILE = '=1+1,"<script>document.title=1</script>\\\n'


def thousand(region="path", stages=("a", "b")):
    """Stage a takes 1 to 1000 ns. Pass 499 was interrupted."""
    records = [
        c.record(i, [[i + 1, 10, 30], [5, 10, 10]], INTERRUPT * (i == 499)) for i in range(1000)
    ]
    described = c.stream(region=region, stages=stages, events=("cycles", "instructions"))
    return c.header() + described + c.passes(records[:600]) + c.passes(records[600:], dropped=7)


def some_counters(record_bytes=80, **payload):
    """Each pass read cycles, and two in three read instructions. A later release added 12 bytes."""
    events = ("cycles", "instructions", "branch-misses")
    layout = {"counters": 2, "mark_counters": 2, "record_bytes": record_bytes, "probe_kinds": 3}
    described = c.stream(events=events, costs=" ".join(["0 10 20 1"] * 12), **layout)
    read = ([[50, 110, 320]], 0b011), ([[50, 110, 320]], 0b011), ([[50, 410, 8]], 0b101)
    records = [c.record(i, read[i % 3][0], trailer=[read[i % 3][1], 9, 9, 9]) for i in range(30)]
    return c.header(2) + described + c.version_2_passes(records, **payload) + c.END


class Report(Case):
    def setUp(self):
        super().setUp()
        self.capture = self.file("capture", thousand() + c.END)

    def test_a_metric_that_needs_an_idle_sibling_says_so(self):
        for smt in (0, 1):
            capture = self.file("smt", c.runs_of([100], events=("cycles",), **{"cpu.smt": smt}))
            for form in ([], ["--json"]):
                text = self.rawpmu("report", capture, "-M", "tma_frontend_bound", *form)
                self.assertEqual("sibling thread is idle" in text, smt)

    def test_percentiles_metrics_and_drops(self):
        (region,) = self.json("report", self.capture, "--worst", 2)["regions"]
        a = {"count": 1000, "min": 1, "p50": 500, "p90": 900, "p99": 990, "p99.9": 999, "max": 1000}
        self.assertEqual(region["stages"][0]["ns"], {**a, "mean": 500.5})
        self.assertEqual((region["ns"]["p99"], region["dropped"]), (995, 7))
        self.assertEqual([counter["p50"] for counter in region["counters"]], [20, 40])
        rows = [region, *region["stages"]]
        self.assertEqual([row["metrics"][0]["value"] for row in rows], [2, 3, 1])
        self.assertEqual((region["disturbed_share"], region["flags"]["interrupted"]), (0.001, 1))
        self.assertEqual([(p["tag"], p["ns"]) for p in region["worst"]], [(999, 1005), (998, 1004)])

    def test_text_and_clean(self):
        text = self.rawpmu("report", self.capture, "-M", "ipc,branch-mpki")
        self.assertRegex(text, r"whole pass +ns +1,000 +6 +505 +905 +995 +1,004 +1,005\n")
        self.assertRegex(text, r"branch-mpki +- +- +- +not counted: branch-misses")
        self.assertIn("1 disturbed (0.10%), and included", text)
        bars = re.findall(r"^ +[\d,]+ +([\d,]+) +#+$", text, re.MULTILINE)
        self.assertEqual(sum(map(int, bars)), 1000)
        (region,) = self.json("report", self.capture, "--clean")["regions"]
        self.assertEqual((region["passes"], region["ns"]["p50"]), (999, 506))

    def test_a_ratio_never_mixes_the_passes_of_two_event_sets(self):
        data = c.header() + c.stream(events=["cycles"]) + c.stream(1, events=["instructions"])
        data += c.passes([c.record(0, [[9, 9]])]) + c.passes([c.record(0, [[9, 9]])], 1) + c.END
        (region,) = self.json("report", self.file("two", data))["regions"]
        self.assertEqual([counter["count"] for counter in region["counters"]], [1, 1])
        self.assertEqual([metric["value"] for metric in region["metrics"]], [None])

    def test_where_no_flag_is_known_the_disturbed_are_unknown(self):
        data = c.header() + c.stream(flags_known=0) + c.passes([c.record(0, [[400]])]) + c.END
        capture = self.file("blind", data)
        (region,) = self.json("report", capture)["regions"]
        self.assertEqual((region["disturbed"], region["flags"]["preempted"]), (None, None))
        self.assertIn("the disturbed share is unknown", self.rawpmu("report", capture))

    def test_passes_that_read_only_some_counters(self):
        capture = self.file("some", some_counters())
        (region,) = self.json("report", capture, "-M", "ipc,branch-mpki")["regions"]
        counters = [(counter["count"], counter["p50"]) for counter in region["counters"]]
        self.assertEqual(counters, [(30, 100), (20, 300), (10, 7)])
        metrics = [(metric["value"], metric["passes"]) for metric in region["metrics"]]
        self.assertEqual(metrics, [(3, 20), (None, 0)])
        self.assertRegex(self.rawpmu("report", capture, "-M", "ipc"), r"3.00 +from 20 of them\n")
        third = json.loads(self.rawpmu("export", "--json", capture).splitlines()[2])
        self.assertEqual(third["counts"], {"cycles": 400, "instructions": None, "branch-misses": 7})

    def test_enters_and_leaves_that_did_not_pair_are_reported(self):
        capture = self.file("unpaired", some_counters(abandoned=4, unmatched=5))
        (region,) = self.json("report", capture)["regions"]
        self.assertEqual((region["abandoned"], region["unmatched"]), (4, 5))
        self.assertIn("no leave: 4; leaves with no enter: 5", self.rawpmu("report", capture))

    def test_the_version_1_fixture(self):
        (region,) = self.json("report", ROOT / "tests/fixtures/version-1.rawpmu")["regions"]
        self.assertEqual((region["name"], region["passes"], region["emulated"]), ("path", 40, True))
        rows = [region, *region["stages"]]
        self.assertEqual([row["counters"][1]["p50"] for row in rows], [320, 20, 300])

    def test_the_version_2_fixture_whose_passes_read_three_counters(self):
        (region,) = self.json("report", ROOT / "tests/fixtures/version-2.rawpmu")["regions"]
        self.assertEqual(sum(counter["count"] for counter in region["counters"]), 3 * 30)
        rows = [region, *region["stages"]]
        self.assertEqual([row["counters"][1]["p50"] for row in rows], [320, 20, 300])

    def test_every_whole_chunk_of_a_cut_file_opens(self):
        data = thousand()
        for cut, passes in ((data[:-1], 600), (data, 1000), (data + bytes(5000), 1000)):
            done = self.refused(0, "has no end", "report", "--json", self.file("cut", cut))
            self.assertEqual(json.loads(done.stdout)["regions"][0]["passes"], passes)

    def test_files_that_cannot_be_read(self):
        good = thousand() + c.END
        for status, reason, data in (
            (2, "fails its checksum", good[:5000] + b"?" + good[5001:]),
            (2, "header fails its checksum", good[:24] + b"?" + good[25:]),
            (2, "copy in text mode", good.replace(b"\r\n", b"\n")),
            (2, "newer than this rawpmu", c.header(3)),
            (2, "newer than this rawpmu", some_counters(encoding=2)),
            (2, "make no sense", some_counters(record_bytes=56)),
            (2, "not a rawpmu capture", b"region,ns\n"),
            (2, "use `rawpmu profile -i", b"PERFILE2" + bytes(100)),
            (2, "follows its end", good + good),
            (2, "make no sense", c.header() + c.stream(counters=3)),
            (3, "is empty", b""),
            (3, "is empty", c.header() + c.stream() + c.END),
        ):
            for command in ("report", "explain", "export"):
                self.refused(status, reason, command, self.file("bad", data))
        self.refused(3, "it has path", "report", self.capture, "--region", "other")
        self.refused(2, "would destroy it", "report", self.capture, "-o", self.capture)

    def test_long_notes_and_long_lists_of_names_arrive_whole(self):
        notes = [f"note {i} " + "x" * 1500 for i in range(8)]
        capture = self.file("notes", c.runs_of([100], 1, notes="\n".join(notes)))
        (region,) = self.json("report", capture)["regions"]
        self.assertEqual(region["notes"][1:], notes)
        names = [f"region-{i}-" + "x" * 40 for i in range(100)]
        streams = b"".join(c.stream(i, region=name) for i, name in enumerate(names))
        capture = self.file("names", c.header() + streams + c.END)
        self.refused(3, f"it has {', '.join(names)}\n", "report", capture, "--region", "other")

    def test_chunks_of_a_later_kind_are_passed_over(self):
        later = self.file("later", thousand() + c.chunk(77, 0, b"more") + c.END)
        self.assertEqual(self.rawpmu("report", later), self.rawpmu("report", self.capture))

    def test_explain_says_what_it_lacks(self):
        times = [5000 if i % 100 == 0 else 400 for i in range(3000)]
        capture = self.file("tail", c.runs_of(times, 1, events=("cycles", "instructions")))
        (region,) = self.json("explain", capture)["regions"]
        self.assertEqual([cause["cause"] for cause in region["causes"]], ["unexplained"])
        self.assertIn("-e @tail", self.rawpmu("explain", capture))
        self.assertEqual(run(RAWPMU, "explain", capture, "--tail", "p99.99").returncode, 4)
        self.refused(2, "between p50 and p100", "explain", capture, "--tail", "99,9")

    def test_the_locale_changes_no_byte(self):
        commands = [("report", "--json"), ("report",), ("explain", "--json"), ("report", "--html")]
        commands += [("export", "-f", name) for name in ("csv", "perfetto", "openmetrics")]
        commands += [("diff", self.capture, "--allow-few", "--fail-if", "path.ns.p99.9 > 50.5%")]
        for locale in ("de_DE.UTF-8", "fr_FR.UTF-8", "en_IN"):
            env = {"LC_ALL": locale}
            self.assertEqual(run("locale", env=env).stderr, "", "install locales-all")
            for command in commands:
                plain = self.rawpmu(*command, self.capture, env={"LC_ALL": "C"})
                self.assertEqual(self.rawpmu(*command, self.capture, env=env), plain)


class Export(Case):
    def setUp(self):
        super().setUp()
        self.capture = self.file("capture", thousand(HOSTILE, (HOSTILE, "-b")) + c.END)

    def test_csv(self):
        rows = list(csv.DictReader(io.StringIO(self.rawpmu("export", self.capture))))
        self.assertEqual(len(rows), 1000)
        wanted = {"region": f"'{HOSTILE}", "tag": "499", "flags": "interrupted", "ns": "505"}
        wanted |= {f"'{HOSTILE}.ns": "500", "'-b.instructions": "10"}
        self.assertEqual({key: rows[499][key] for key in wanted}, wanted)

    def test_json_lines(self):
        self.rawpmu("export", self.capture, "--clean", "-o", self.scratch / "out.jsonl")
        rows = [json.loads(line) for line in (self.scratch / "out.jsonl").read_text().splitlines()]
        self.assertEqual((len(rows), rows[0]["region"]), (999, HOSTILE))
        self.assertEqual(rows[9]["stages"][0]["counts"], {"cycles": 10, "instructions": 30})

    def test_perfetto_slices_nest(self):
        events = json.loads(self.rawpmu("export", "-f", "perfetto", self.capture))["traceEvents"]
        whole, first, second = [event for event in events if event["ph"] == "X"][27:30]
        self.assertEqual((whole["name"], whole["dur"], first["dur"]), (HOSTILE, 0.015, 0.01))
        self.assertEqual(first["ts"], whole["ts"])
        self.assertAlmostEqual(second["ts"], whole["ts"] + 0.01, places=5)

    @uses_lab_root
    def test_the_page_in_chromium(self):
        page = self.scratch / "page.html"
        self.rawpmu("report", "--html", self.capture, "-o", page)
        self.assertNotRegex(page.read_text(), r"<script|src=|href=|url\(")
        dom = self.render(page)
        self.assertIn("<title>rawpmu report", dom)
        self.assertIn("&lt;script&gt;document.title=1&lt;/script&gt;", dom)
        for part in ("by percentile", "over time", "Stages", "against latency", "tail", "slowest"):
            self.assertIn(part, dom)
        self.assertGreater(dom.count("<circle"), 1000)
        self.assertIn("The same wherever they were counted: cycles:u (20)", dom)
        self.assertNotRegex(dom, r"\b(nan|inf)\b")

    @uses_lab_root
    def test_promtool_reads_the_histograms(self):
        text = self.rawpmu("export", "-f", "openmetrics", self.capture)
        self.assertRegex(text, r'stage="-b",le="2.5e-08"} 1000\n')
        self.assertRegex(text, r"rawpmu_dropped_passes_total{.*} 7\n")
        # This command parses OpenMetrics strictly, and wants a time on each sample.
        timed = re.sub(r"(?m)^(rawpmu_.*)$", r"\1 1700000000", text)
        paths = map(in_lab_root, (self.file("metrics", timed), self.scratch / "blocks"))
        tool = [ROOT / "tests/lab/enter", "promtool", "tsdb", "create-blocks-from", "openmetrics"]
        self.assertIn("BLOCK", self.succeed(*tool, *paths))
