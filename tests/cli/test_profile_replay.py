# SPDX-License-Identifier: MIT
"""profile on stored recordings of tests/programs/hotspots, from the lab's emulated PMU."""

import lzma

from support import ROOT, shares
from verdicts import Verdicts, leader

RECORDINGS = ROOT / "tests/fixtures/profiles"


class Replay(Verdicts):
    def replay(self, name, *options):
        """The status must be 0. The recordings look for their program in the current folder."""
        for path in [RECORDINGS / "hotspots.xz", *RECORDINGS.glob(f"{name}.*")]:
            self.file(path.stem, lzma.decompress(path.read_bytes()))
        return self.json("profile", "-i", f"{name}.data", *options, cwd=self.scratch)

    def test_cycles_and_misses_fall_apart_on_intel(self):
        report = self.replay("intel")
        self.check_split(report)
        self.assertIn("can skid", " ".join(report["notes"]))
        self.assertFalse(report["events"][0]["precise"])

    def test_cycles_and_misses_fall_apart_on_amd(self):
        report = self.replay("amd")
        self.check_split(report)
        self.assertEqual([event["precise"] for event in report["events"]], [True, False])
        (kernel,) = (row["events"] for row in report["functions"] if row["binary"] == "[kernel]")
        self.assertEqual(kernel[0]["samples"], 0)
        self.assertIn(f"{kernel[1]['samples']} of the samples of", " ".join(report["notes"]))

    def test_a_rare_function_leads_the_tail(self):
        self.check_rare_tail(self.replay("rare", "--slowest", "1%"))

    def test_a_rare_function_is_small_in_the_whole_run(self):
        self.assertLess(shares(self.replay("rare"))["rare"], 0.05)

    def test_nothing_stands_out_in_the_tail_of_even_passes(self):
        self.check_even_tail(self.replay("even", "--slowest", "5%"))

    def test_a_region_of_a_process_that_was_already_running(self):
        report = self.replay("attached", "--region", "path")
        self.assertTrue(report["conclusive"])
        self.assertEqual(leader(report), "compute")
        self.assertNotIn("between_passes", shares(report))
