# SPDX-License-Identifier: MIT
"""Faults planted in a real program, recorded through the module.

tests/cli/test_replay.py has the same cases from stored recordings.
"""

from guest import QUIET_SKYLAKE, QUIET_ZEN4, GuestCase, on, slow
from support import RAWPMU, run
from verdicts import PLANTED, Verdicts

RECORD = "rawpmu record -e @tail --cpu 1 --ring 4"


class Explain(GuestCase, Verdicts):
    def record(self, name, fault, runs=1):
        planted = f"$BUILD/tests/programs/planted {fault} {PLANTED[fault][1]}"
        self.output(self.shell(f"{RECORD} -r {runs} -o {name} {planted}"))
        return self.scratch / name

    def check_planted(self, fault):
        self.check_cause(self.record(fault, fault), fault)

    @on(QUIET_SKYLAKE)
    def test_extra_work_is_explained(self):
        self.check_planted("work")
        (region,) = self.json("report", self.scratch / "work")["regions"]
        self.assertEqual(region["streams"][0]["smis"], 0)

    def explain(self, command):
        self.output(self.shell(command))
        (region,) = self.json("explain", self.scratch / "capture.rawpmu")["regions"]
        return region

    def check_growing_map(self, keys):
        region = self.explain(f"{RECORD} $BUILD/tests/programs/growing_map {keys}")
        self.assertEqual(region["causes"][0]["cause"], "instructions", region["causes"])
        # Most of the slow passes do fault, but they hold little of the time. The first, small
        # rehashes lose their time in cold misses, and may be a third kind.
        commonest = max(region["kinds"], key=lambda kind: kind["passes"])
        slowest = max(region["kinds"], key=lambda kind: kind["ns"])
        self.assertEqual(commonest["causes"], ["page-faults"])
        self.assertEqual(slowest["causes"], ["instructions"])

    @slow
    @on(QUIET_SKYLAKE)
    def test_a_growing_map_is_blamed_on_work(self):
        self.check_growing_map("")

    @slow
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_a_growing_map_with_scattered_keys(self):
        self.check_growing_map("scattered")

    @on(QUIET_ZEN4)
    def test_the_same_misses_from_further_away_are_slower_memory(self):
        region = self.explain("rawpmu record -e @latency --cpu 1 $BUILD/tests/programs/further")
        named = [found["cause"] for found in region["causes"] if found["cause"] != "unexplained"]
        self.assertEqual(named, ["slower-memory"], region["causes"])

    @slow
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_one_survey_gives_the_cause_and_top_down(self):
        for fault, part in (("data", "backend_bound"), ("branch", "bad_speculation")):
            with self.subTest(fault):
                planted = f"$BUILD/tests/programs/planted {fault} {PLANTED[fault][1]}"
                self.output(self.shell(f"rawpmu record --survey --cpu 1 --ring 4 {planted}"))
                region = self.check_cause(self.scratch / "capture.rawpmu", fault)
                largest = max(region["topdown"], key=lambda row: row["tail"])
                self.assertIn(part, largest["name"])
                self.assertGreater(largest["tail"], largest["typical"] + 0.3)

    @slow
    @on(QUIET_ZEN4)
    def test_diff_tells_extra_work_from_a_second_run(self):
        old, again = self.record("old", "none", 3), self.record("again", "none", 3)
        gate = ["--fail-if", "path.instructions.p99.9 > +5%"]
        self.rawpmu("diff", old, again, *gate)
        self.output(run(RAWPMU, "diff", old, self.record("new", "work", 3), *gate), 1)

    @slow
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_every_planted_fault(self):
        for fault in PLANTED:
            with self.subTest(fault):
                self.check_planted(fault)
