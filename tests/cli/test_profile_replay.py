# SPDX-License-Identifier: MIT
"""profile on stored recordings of tests/programs/hotspots, from the lab's emulated PMU."""

import lzma

from support import ROOT, Case, shares

RECORDINGS = ROOT / "tests/fixtures/profiles"


def leader(report, column=0):
    by_name = shares(report, column)
    return max(by_name, key=by_name.get)


class Replay(Case):
    def replay(self, name, *options):
        """The status must be 0. The recordings look for their program in the current folder."""
        for path in [RECORDINGS / "hotspots.xz", *RECORDINGS.glob(f"{name}.*")]:
            self.file(path.stem, lzma.decompress(path.read_bytes()))
        return self.json("profile", "-i", f"{name}.data", *options, cwd=self.scratch)

    def check_split(self, report):
        self.assertEqual([leader(report, 0), leader(report, 1)], ["compute", "wander"])
        self.assertTrue(shares(report, 1, "above_cycles")["wander"])
        self.assertFalse(shares(report, 1, "above_cycles")["compute"])

    def test_cycles_and_misses_fall_apart_on_intel(self):
        report = self.replay("intel")
        self.check_split(report)
        self.assertIn("can skid", " ".join(report["notes"]))
        self.assertFalse(report["events"][0]["precise"])

    def test_cycles_and_misses_fall_apart_on_amd(self):
        report = self.replay("amd")
        self.check_split(report)
        self.assertEqual([event["precise"] for event in report["events"]], [True, False])
        self.assertNotIn("[kernel]", [row["binary"] for row in report["functions"]])

    def test_a_rare_function_leads_the_tail(self):
        report = self.replay("rare", "--slowest", "1%")
        self.assertEqual(leader(report), "rare")
        self.assertTrue(shares(report, key="above_typical")["rare"])
        self.assertNotIn("between_passes", shares(report))

    def test_a_rare_function_is_small_in_the_whole_run(self):
        self.assertLess(shares(self.replay("rare"))["rare"], 0.05)

    def test_nothing_stands_out_in_the_tail_of_even_passes(self):
        report = self.replay("even", "--slowest", "5%")
        self.assertNotIn("between_passes", shares(report))
        self.assertFalse(any(shares(report, key="above_typical").values()))
        self.assertAlmostEqual(
            shares(report)["compute"], shares(report, key="typical_share")["compute"], delta=0.2
        )

    def test_a_region_of_a_process_that_was_already_running(self):
        report = self.replay("attached", "--region", "path")
        self.assertTrue(report["conclusive"])
        self.assertEqual(leader(report), "compute")
        self.assertNotIn("between_passes", shares(report))
