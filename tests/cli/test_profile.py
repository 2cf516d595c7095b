# SPDX-License-Identifier: MIT
"""profile on made-up samples, whose answers are known exactly, and on this host's own perf."""

import html
import json
import os
import re
import subprocess
import time

import captures
from samples import (
    CYCLES,
    MISSES,
    PID,
    WithPerf,
    addresses,
    fork,
    lost,
    mapping,
    perf_data,
    sample,
    time_of,
)
from support import BUILD, RAWPMU, Case, run, shares, uses_lab_root

HOTSPOTS = BUILD / "tests/programs/hotspots"
HOSTILE = "<img src=x onerror=alert(1)>;'&amp"
STAND_IN = "x" * len(HOSTILE)
LONG_NAME = "long" * 400
SOURCE = """
namespace book { template <class T> struct side { void insert(T) {} }; }
template struct book::side<int>;
// A test gives the next function a hostile name of the same length.
extern "C" void STAND_IN() {}
extern "C" void usual() {}
extern "C" void seldom() {}
extern "C" void LONG_NAME() {}
int main() {}
""".replace("STAND_IN", STAND_IN).replace("LONG_NAME", LONG_NAME)
INSERT = "book::side<int>::insert(int)"
# Appended to a page, this works it as a user would and writes down what happened.
DRIVER = """<script>
const graph = document.querySelector('.flame'), box = document.querySelector('input');
const frame = name => [...graph.children].find(f => f.textContent === name);
const widths = () => ['main', 'usual', 'seldom'].map(
  name => Math.round(100 * frame(name).offsetWidth / graph.offsetWidth));
const seen = {before: widths(), images: document.images.length};
frame('seldom').click();
seen.zoomed = widths();
dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}));
seen.after = widths();
box.value = 'SELD';
box.dispatchEvent(new Event('input'));
seen.matched = document.querySelector('output').value;
seen.found = [...graph.querySelectorAll('.found')].map(f => f.textContent);
seen.names = [...graph.children].map(f => f.textContent);
document.title = JSON.stringify(seen);
</script>"""


class MadeUp(Case):
    def setUp(self):
        super().setUp()
        self.binary = self.scratch / "program"
        self.build("g++")

    def build(self, *compiler):
        source = self.file("program.cpp", SOURCE)
        self.succeed(*compiler, "-g", "-fPIE", "-pie", source, "-o", self.binary)
        self.at = addresses(self.binary)

    def data(self, records, **options):
        return self.file("perf.data", perf_data([mapping(self.binary), *records], **options))

    def stack(self, name):
        return [self.at[name], self.at["main"] + 1]

    def report(self, data, *options, status=0):
        done = run(RAWPMU, "profile", "--json", "-i", data, *options)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def with_passes(self, rows, samples, events=("cycles",), **options):
        """A row is a pass's ticks and cycles, and samples(start, end, number) gives its samples."""
        records = [captures.record(i, [row[: 1 + len(events)]]) for i, row in enumerate(rows)]
        stream = captures.stream(events=events, pid=PID, tid=PID)
        self.file(
            "perf.data.rawpmu", captures.header() + stream + captures.passes(records) + captures.END
        )
        edges = [((i + 1) << 32, ((i + 1) << 32) + row[0]) for i, row in enumerate(rows)]
        made = [s for i, edge in enumerate(edges) for s in samples(*map(time_of, edge), i)]
        return self.data(reversed(made), **options)

    def test_shares_are_weighed_by_period_and_misses_are_marked(self):
        records = [sample(self.stack("usual"), period=9), sample(self.stack("seldom"))] * 100
        records += [sample(self.stack("seldom"), event=1)] * 200
        data = self.data(records, events=[CYCLES, MISSES])
        report = self.report(data)
        self.assertEqual(shares(report), {"usual": 0.9, "seldom": 0.1})
        self.assertEqual(shares(report, 1, "above_cycles"), {"usual": False, "seldom": True})
        self.assertEqual([row["line"] for row in report["lines"]], [6, 7])
        self.assertRegex(
            self.rawpmu("profile", "-i", data), r"10.0% +\* 100.0% +program.cpp:7 +seldom"
        )
        shortened = self.rawpmu("profile", "-i", data, "--rows", 1)
        self.assertEqual(("usual" in shortened) + ("seldom" in shortened), 1, shortened)
        self.assertEqual(
            sorted(self.rawpmu("profile", "-i", data, "--folded", "-").splitlines()),
            [
                "cache-misses:u;main;seldom 200",
                "cycles:u;main;seldom 100",
                "cycles:u;main;usual 900",
            ],
        )

    def test_clang_has_lines_too(self):
        self.build("clang++")
        report = self.report(self.data([sample(self.stack("usual"))] * 100))
        self.assertEqual([row["line"] for row in report["lines"]], [6])

    def test_the_join_is_exact_to_a_tick_of_the_clock(self):
        def samples(start, end, _):
            inside, outside = self.stack("usual"), self.stack("seldom")
            yield from (sample(inside, at) for at in (start, end))
            yield from (sample(outside, at) for at in (start - 1, end + 1))
            yield sample(outside, start + 1, tid=PID + 1)

        report = self.report(self.with_passes([[2000, 5000]] * 60, samples), "--region", "path")
        self.assertEqual(shares(report, key="samples"), {"usual": 120})
        self.assertEqual(report["events"][0]["all_samples"], 300)

    def tail(self, name):
        """The longest passes in time are not those with the most cycles."""
        rows = [[2000, 9000] if i % 10 == 3 else [9000 - i, 5000] for i in range(1000)]

        def samples(start, _, number):
            names = [name, name, name, "usual"] if number % 10 == 3 else ["usual"]
            return [sample(self.stack(name), start + 1) for name in names]

        return self.with_passes(rows, samples)

    def test_the_tail_is_chosen_by_cycles(self):
        report = self.report(self.tail("seldom"), "--slowest", "10%")
        self.assertEqual(shares(report), {"seldom": 0.75, "usual": 0.25})
        self.assertEqual(shares(report, key="above_typical"), {"seldom": True, "usual": False})
        self.assertEqual(
            [report[k] for k in ("passes", "typical_passes", "least_cycles")], [100, 900, 9000]
        )
        self.assertIn("only because a sample disturbed them", report["notes"][-1])
        self.assertEqual(self.report(self.tail("seldom"), "--slowest", "25 %")["passes"], 250)
        text = self.rawpmu("profile", "-i", self.tail("usual"), "--slowest", "10%")
        self.assertIn("looks like the typical one", text)

    def test_what_cannot_be_concluded(self):
        def samples(start, *_):
            return [sample(self.stack("usual"), start)]

        for rows, reason in [
            ([[900, 5000]] * 99, "too few samples"),
            ([[90, 300]] * 200, "too short against the skid"),
        ]:
            report = self.report(self.with_passes(rows, samples), "--region", "path", status=4)
            self.assertIn(reason, " ".join(report["notes"]))
        self.report(self.with_passes(rows, samples, precise=2), "--region", "path")
        data = self.with_passes(rows, samples, events=())
        self.refused(3, "ranks passes by cycles:u", "profile", "-i", data, "--slowest", "1%")
        self.refused(3, "path", "profile", "-i", data, "--region", "other")
        data = self.with_passes(rows, samples, on_tsc=False)
        self.refused(3, "did not run on the TSC", "profile", "-i", data, "--region", "path")

    def test_mappings_are_followed_through_time_and_forks(self):
        usual, other = self.stack("usual"), self.scratch / "gone"
        records = [
            sample(usual, 30, pid=5),
            sample(usual, 30),
            mapping(other, time=20),
            fork(5, 10),
        ]
        records += [sample(usual, 15), sample(usual, 15, misc=1)]
        report = self.report(self.data(records), status=4)
        self.assertEqual(shares(report, key="samples"), {"usual": 2, None: 1})
        self.assertIn("gone is gone", report["notes"][-1])

    def test_doubts_are_named(self):
        records = [sample(self.stack("usual"))] * 100
        notes = self.report(self.data([*records, lost(1234)]))["notes"]
        self.assertIn("perf lost 1,234 samples", notes[-1])
        rebuilt = self.report(self.data([mapping(self.binary, build_id=b"x" * 20), *records]))
        self.assertEqual(shares(rebuilt), {None: 1})
        self.assertIn("has changed since", rebuilt["notes"][-1])
        for flag, reason in [("-g", "build it with -g"), ("-s", "if it is stripped")]:
            self.succeed("strip", flag, self.binary)
            self.assertIn(reason, self.report(self.data(records))["notes"][-1])

    def test_long_names_arrive_whole(self):
        text = self.rawpmu("profile", "-i", self.tail(LONG_NAME), "--slowest", "10%")
        self.assertIn(f"{LONG_NAME} has 75.0% of cycles:u in the tail", " ".join(text.split()))
        gone = self.scratch.joinpath(*["folder" * 30] * 10)
        records = [mapping(gone, time=1), *[sample(self.stack("usual"), 2)] * 100]
        report = self.report(self.data(records, events=[(f"{LONG_NAME}:u", 0x3C)]))
        self.assertEqual(report["events"][0]["event"], f"{LONG_NAME}:u")
        self.assertEqual(report["notes"][-1], f"{gone} is gone, so its functions have no names")

    @uses_lab_root
    def test_the_page_zooms_and_searches_and_names_stay_text(self):
        self.binary.write_bytes(
            self.binary.read_bytes().replace(STAND_IN.encode(), HOSTILE.encode())
        )
        mix = ["usual"] * 5 + ["seldom"] * 3 + [STAND_IN, "_ZN4book4sideIiE6insertEi"]
        data, page = (
            self.data([sample(self.stack(name)) for name in mix] * 10),
            self.scratch / "page.html",
        )
        folded = self.rawpmu("profile", "-i", data, "--html", page, "--folded", "-")
        self.assertIn(f"main;{HOSTILE.replace(';', ':')} 10\n", folded)
        page.write_text(page.read_text() + DRIVER)
        seen = json.loads(html.unescape(re.search("<title>(.*)</title>", self.render(page))[1]))
        self.assertEqual(
            seen,
            {
                "before": [100, 50, 30],
                "zoomed": [100, 0, 100],
                "after": [100, 50, 30],
                "images": 0,
                "matched": "30.0% matched",
                "found": ["seldom"],
                "names": ["all", "main", HOSTILE, INSERT, "seldom", "usual"],
            },
        )

    @uses_lab_root
    def test_the_page_sets_the_tail_against_typical_passes(self):
        page = self.scratch / "page.html"
        self.rawpmu("profile", "-i", self.tail("seldom"), "--slowest", "10%", "--html", page)
        dom = self.render(page)
        self.assertRegex(dom, r'hsl\(10,[^>]*"seldom: 75.0%, 300 samples; 0.0% in typical passes"')
        self.assertRegex(dom, r'hsl\(212,[^>]*"usual: 25.0%, 100 samples; 100.0% in typical')

    def test_bad_input(self):
        data = self.data([sample(self.stack("usual"))] * 100)
        whole = data.read_bytes()
        self.refused(2, "would destroy it", "profile", "-i", data, "--html", data)
        self.assertEqual(data.read_bytes(), whole)
        self.refused(2, "is damaged", "profile", "-i", self.file("cut", whole[:-300]))
        self.refused(2, "is not a file that", "profile", "-i", self.file("empty", ""))
        self.refused(2, "such as 1%", "profile", "--slowest", "0.01", "true")
        self.refused(2, "did you mean cycles", "profile", "-e", "cycels", "true")
        self.refused(2, "give one of", "profile")


class OnThisHost(WithPerf):
    def test_a_command_and_its_children(self):
        done = self.profile("--json", "-g", "sh", "-c", '"$0" split 30; exit 7', HOTSPOTS)
        self.assertEqual(done.returncode, 7, done.stderr)
        report = json.loads(done.stdout)
        self.assertEqual(report["functions"][0]["function"], "compute")
        clock = report["events"][0]["event"] == "cpu-clock:u"
        self.assertEqual(clock, "software clock is sampled" in " ".join(report["notes"]))
        theirs = self.succeed(
            "perf", "report", "--stdio", "--no-children", "-q", "-g", "none", cwd=self.scratch
        )
        self.assertAlmostEqual(
            float(theirs.split("%")[0]), 100 * shares(report)["compute"], delta=0.5
        )

    def test_a_running_process_until_it_ends(self):
        process = self.start(HOTSPOTS, "split", "100000")
        profiler = self.start(RAWPMU, "profile", "--json", "-gF10000", "-p", str(process.pid))
        # Only samples can make perf's file this large.
        while not any(path.stat().st_size > 128 << 10 for path in self.scratch.iterdir()):
            self.assertIsNone(profiler.poll())
            time.sleep(0.01)
        process.kill()
        report = json.loads(profiler.communicate()[0])
        self.assertEqual((report["functions"][0]["function"], profiler.returncode), ("compute", 0))

    def test_a_duration_ends_the_profile_and_leaves_the_process(self):
        idle = self.start("sh", "-c", "echo ready; read -r _", stdin=subprocess.PIPE)
        idle.stdout.readline()
        done = self.profile("-p", idle.pid, "--duration", "10ms")
        self.assertEqual(done.returncode, 4, done.stderr)
        self.assertIn("too few samples", done.stdout)
        self.assertIsNone(idle.poll())

    def test_a_failure_costs_no_earlier_profile(self):
        self.file("perf.data", "earlier")
        self.assertEqual(self.profile("no-such-program").returncode, 127)
        done = self.profile("/bin/true", env={"PATH": "/nowhere"})
        self.assertEqual((done.returncode, "install linux-perf" in done.stderr), (3, True))
        self.file("perf", "#!/bin/sh\necho out of luck >&2; exit 9\n").chmod(0o755)
        done = self.profile("/bin/true", env={"PATH": str(self.scratch)})
        self.assertEqual((done.returncode, "perf: out of luck" in done.stderr), (3, True))
        self.assertEqual(sorted(os.listdir(self.scratch)), ["perf", "perf.data"])
        self.assertEqual((self.scratch / "perf.data").read_text(), "earlier")
