# SPDX-License-Identifier: MIT
"""The probes' budgets of instructions, as the lab's model counts them."""

import re

from guest import SKYLAKE, GuestCase, on, slow
from support import ROOT

BUDGETS = {
    "rawpmu span: fenced": 60,
    "  with deltas and flags": 100,
    "  all 7 counters": 96,
    "  unfenced": 64,
    "rawpmu span on the perf backend": 110,
    "rawpmu_read": 8,
    "rawpmu region": 79,
    "  enter and leave, with 7": 105,
    "  enter and leave, with 2": 210,
    "  each mark, with four": 30,
    "  each mark, TSC only": 17,
    "  enter and leave, switched off": 18,
}


class Budgets(GuestCase):
    @on(SKYLAKE)
    def test_budgets(self):
        bench = self.output(self.shell("$BUILD/tests/bench/probes"))
        for name, budget in BUDGETS.items():
            cost = int(re.search(rf"^{name}.*? (\d+) +-", bench, re.MULTILINE)[1])
            self.assertTrue(0 < cost <= budget, f"{name}: {cost}")

    @slow
    @on(SKYLAKE)
    def test_the_lttng_peer_reads_its_counters_in_user_mode(self):
        self.succeed("make", "-s", "-C", ROOT, "build/lab/lttng-counted", env={"MAKEFLAGS": ""})
        trace = f"{ROOT}/tests/lab/enter --root $LAB_ROOT tests/bench/lttng/trace"
        counters = "cpu-cycles instructions branch-instructions branch-misses"
        bench = self.output(self.shell(f"taskset -c 1 {trace} build/lab/lttng-counted {counters}"))
        self.assertRegex(bench, r"counter contexts +\d+ +- +8 +\d+ +0\n")
