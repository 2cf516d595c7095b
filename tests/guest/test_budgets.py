# SPDX-License-Identifier: MIT
"""The probes' budgets of instructions, as the lab's model counts them."""

import re

from guest import SKYLAKE, GuestCase, on

BUDGETS = {
    "rawpmu span: fenced": 64,
    "rawpmu_read": 8,
    "rawpmu region": 84,
    "  each mark, with four": 28,
    "  each mark, TSC only": 14,
    "  enter and leave, switched off": 10,
}


class Budgets(GuestCase):
    @on(SKYLAKE)
    def test_budgets(self):
        bench = self.output(self.shell("$BUILD/tests/bench/probes"))
        for name, budget in BUDGETS.items():
            cost = int(re.search(rf"^{name}.*? (\d+) +-", bench, re.MULTILINE)[1])
            self.assertTrue(0 < cost <= budget, f"{name}: {cost}")
