# SPDX-License-Identifier: MIT
"""What explain prints, and what it finds in captures of real noise.

`tests/bench/patterns.py --store` records those captures again.
"""

import html
import lzma
import os
import random
import re
import subprocess

from captures import END, header, passes, record, stream
from support import BUILD, RAWPMU, ROOT, Case
from verdicts import PATTERNED, named_in

INTERRUPT = 1 << 22
STAGES = ["<b>", "s1"]


def mixed_pass(number):
    """Two slow passes in three are interrupted. The third runs more instructions."""
    stages = [[100 + number % 7, 300], [100, 300]]
    if number % 150 == 0:
        stages[1] = [2100, 6300]
    elif number % 50 == 0:
        stages[0][0] += 2000
        return record(number, stages, word=INTERRUPT)
    return record(number, stages)


class Native(Case):
    def explain(self, fault):
        stored = ROOT / f"tests/fixtures/native/{fault}.rawpmu.xz"
        capture = self.file(fault, lzma.decompress(stored.read_bytes()))
        return self.json("explain", capture)["regions"][0]

    def test_each_program_has_its_own_fault_and_none_of_the_others(self):
        faults = set(PATTERNED.values()) - {None}
        for fault, planted in PATTERNED.items():
            with self.subTest(fault):
                self.assertEqual(named_in(self.explain(fault)) & faults, {planted} & faults)

    def test_the_sentences_give_the_evidence(self):
        wanted = {
            "type": "have 5 in bits 56 to 63 of the tag",
            "periodic": "keep to a period of 732 us",
            "none": "That may be the timer tick at 1000 Hz",
        }
        for fault, words in wanted.items():
            with self.subTest(fault):
                self.assertIn(words, " ".join(p["text"] for p in self.explain(fault)["patterns"]))


class Printed(Case):
    def capture(self, records, stages=STAGES):
        description = stream(stages=stages, events=["instructions"])
        return self.file("capture", header() + description + passes(records) + END)

    def mixed(self):
        return self.capture([mixed_pass(number) for number in range(1, 6001)])

    def test_the_shares_add_up_and_each_cause_says_what_to_try(self):
        text = " ".join(self.rawpmu("explain", self.mixed(), "--tail", "p98.01").split())
        self.assertEqual(re.findall(r"(\d+)% of the extra time", text), ["67", "33"])
        self.assertRegex(
            text, r"1\. interrupts in stage <b>: 67% of the extra time \(\d+% to \d+%\)"
        )
        self.assertIn("Run `rawpmu doctor`", text)
        self.assertIn("6,000 more instructions:u a pass, at about 0.33 ns each", text)
        self.assertIn("2. 40 passes of about 2,203 ns: more instructions, in stage s1.", text)

    def test_json(self):
        (region,) = self.json("explain", self.mixed(), "--tail", "p98.01")["regions"]
        first = region["causes"][0]
        self.assertLess(first["interval"][0], first["share"])
        self.assertGreater(first["interval"][1], first["share"])
        self.assertIsNone(first["confounded_with"])
        kinds = [(kind["causes"], kind["stage"], kind["passes"]) for kind in region["kinds"]]
        self.assertEqual(kinds, [(["interrupts"], "<b>", 80), (["instructions"], "s1", 40)])
        (pattern,) = region["patterns"]
        self.assertEqual((pattern["pattern"], pattern["share"]), ("periodic", 1))
        self.assertIn("a period of 50 passes", pattern["text"])

    def test_the_page_has_the_patterns_and_keeps_names_as_text(self):
        page = self.scratch / "page.html"
        self.rawpmu("report", self.mixed(), "--html", "-o", page)
        self.assertIn("<h4>Patterns</h4>", page.read_text())
        self.assertNotIn("stage <b>", page.read_text())
        self.assertIn("stage <b>", html.unescape(page.read_text()))

    def test_clean_chooses_the_tail_from_the_passes_that_are_left(self):
        records = [
            record(i, [[3000, 9000] if i % 148 == 1 else [100, 50]], word=INTERRUPT * (i % 4 == 0))
            for i in range(5000)
        ]
        (region,) = self.json("explain", "--clean", self.capture(records, ()))["regions"]
        self.assertEqual(region["causes"][0]["cause"], "instructions")

    def test_a_change_of_events_is_not_a_new_start(self):
        """Each of a thread's streams begins slowly. That is a period, and no warm-up."""
        data = header()
        for turn in range(20):
            records = [record(i, [[3000 if i < 2 else 100, 50]]) for i in range(301)]
            data += stream(turn, events=["instructions"], pid=7, tid=7) + passes(records, turn)
        (region,) = self.json("explain", self.file("capture", data + END))["regions"]
        self.assertEqual([found["pattern"] for found in region["patterns"]], ["periodic"])

    def test_a_slower_run_is_not_a_burst(self):
        data, dice = header(), random.Random(1)
        for run in range(10):
            slow = 0.03 * (run == 4)
            records = [record(i, [[3000 if dice.random() < slow else 100]]) for i in range(2000)]
            data += stream(run, run) + passes(records, run)
        (region,) = self.json("explain", self.file("capture", data + END))["regions"]
        self.assertEqual((region["verdict"], region["patterns"]), ("unexplained", []))

    def test_slow_passes_with_no_counts_are_called_so(self):
        records = [record(i, [[100 if i % 50 else 2**31, 50]]) for i in range(1000)]
        text = " ".join(self.rawpmu("explain", self.capture(records, ())).split())
        self.assertIn("no counts, because they were too long or invalid", text)

    def test_a_verdict_says_which_cause_the_slow_passes_did_not_count(self):
        """The extra time is from mispredictions, but the run that counts them is a bit faster."""

        def explain(slow_ns):
            data, dice = header(), random.Random(1)
            runs = (
                (["instructions"], [80, 100], [900, 430]),
                (["instructions", "branch-misses"], [80, 100, 0], [slow_ns, 430, 48]),
            )
            for run, (events, usual, slow) in enumerate(runs):
                kinds = dice.choices([usual, slow], [99, 1], k=5000)
                records = [record(i, [kind]) for i, kind in enumerate(kinds)]
                data += stream(run, run, events=events) + passes(records, run)
            return " ".join(self.rawpmu("explain", self.file("capture", data + END)).split())

        self.assertIn("Too few slow passes were counted for mispredicted branches", explain(880))
        self.assertNotIn("Too few", explain(900))

    def test_it_keeps_off_a_cpu_that_is_being_measured(self):
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("it needs two CPUs")
        env = {**os.environ, "RAWPMU_RING_DIR": str(self.scratch)}
        serve = ["taskset", "-c", str(cpus[0]), BUILD / "tests/programs/writer", "serve"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, env=env) as server:
            try:
                self.assertEqual(server.stdout.readline(), b"ready\n")
                command = [RAWPMU, "explain", self.mixed()]
                with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as explain:
                    # A process that has ended keeps its affinity until it is reaped.
                    os.waitid(os.P_PID, explain.pid, os.WEXITED | os.WNOWAIT)
                    allowed = os.sched_getaffinity(explain.pid)
            finally:
                server.terminate()
        self.assertNotIn(cpus[0], allowed)
