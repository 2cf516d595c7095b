# SPDX-License-Identifier: MIT
"""explain and diff on captures of faults planted in a real program, recorded in the lab.

tests/fixtures/recordings/record-planted makes the captures again.
"""

import json
import lzma

from support import RAWPMU, ROOT, run
from verdicts import PLANTED, Verdicts

PROFILES = ("skylake", "zen4")
# What the fault "work" adds to one pass in 200: a call of a loop of 4,000 turns.
EXTRA_INSTRUCTIONS = 8002


class Replay(Verdicts):
    def capture(self, profile, name):
        stored = ROOT / f"tests/fixtures/recordings/planted-{profile}-{name}.rawpmu.xz"
        return self.file(f"{profile}-{name}", lzma.decompress(stored.read_bytes()))


class Explain(Replay):
    def check_planted(self, profile):
        for fault, (cause, _) in PLANTED.items():
            with self.subTest(fault):
                region = self.check_cause(self.capture(profile, fault), fault)
                self.assertEqual(region["verdict"], "explained" if cause else "no-tail")

    def test_planted_faults_on_intel(self):
        self.check_planted("skylake")

    def test_planted_faults_on_amd(self):
        self.check_planted("zen4")

    def test_a_capture_says_that_it_is_emulated_and_had_no_smis(self):
        (region,) = self.json("report", self.capture("skylake", "work"))["regions"]
        self.assertEqual(region["streams"][0]["smis"], 0)
        self.assertIn("the CPU is emulated", " ".join(region["notes"]))


class Diff(Replay):
    def diff(self, profile, old, new, *rules):
        """The status, and each rule's result."""
        options = [part for rule in rules for part in ("--fail-if", rule)]
        captures = self.capture(profile, old), self.capture(profile, new)
        done = run(RAWPMU, "diff", "--json", *captures, *options)
        self.assertRegex(done.stderr, r"\A.*warning: the CPU is emulated.*\n\Z")
        return done.returncode, json.loads(done.stdout)["rules"]

    def test_an_unchanged_build_passes(self):
        rules = "path.ns.p50 > +10%", "path.ns.p99.7 > +10%", "path.instructions.max > 0"
        for profile in PROFILES:
            with self.subTest(profile):
                status, results = self.diff(profile, "old", "same", *rules)
                self.assertEqual([result["verdict"] for result in results], ["passed"] * 3)
                self.assertEqual((status, results[2]["change"]), (0, 0))

    def test_a_slower_tail_fails_in_its_stage_and_nowhere_else(self):
        verdicts = {
            "path.instructions.p99.7 > 0": "regression",
            "path.ns.p99.7 > +10%": "regression",
            "path.first.cycles.p99.7 > +10%": "regression",
            "path.second.cycles.p99.7 > +10%": "passed",
            "path.ns.p50 > +10%": "passed",
        }
        for profile in PROFILES:
            with self.subTest(profile):
                status, results = self.diff(profile, "old", "slower", *verdicts)
                self.assertEqual({r["rule"]: r["verdict"] for r in results}, verdicts)
                self.assertEqual((status, results[0]["change"]), (1, EXTRA_INSTRUCTIONS))

    def test_a_faster_tail_passes(self):
        status, (result,) = self.diff("zen4", "slower", "old", "path.ns.p99.7 > +10%")
        self.assertEqual((status, result["verdict"]), (0, "passed"))
        self.assertLess(result["high"], 0)

    def test_too_few_passes_are_inconclusive_and_an_absent_event_is_unmeasured(self):
        for rule, expected in {
            "path.ns.p99.9 > +10%": (4, "inconclusive"),
            "path.branches.p50 > +10%": (3, "could not measure"),
        }.items():
            with self.subTest(rule):
                status, (result,) = self.diff("skylake", "old", "same", rule)
                self.assertEqual((status, result["verdict"]), expected)
