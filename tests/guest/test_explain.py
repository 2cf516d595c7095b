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
