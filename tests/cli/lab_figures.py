# SPDX-License-Identifier: MIT
"""The demo, and the instruction budgets as the lab's model counts them."""

import re

from support import Case

BUDGETS = {
    "rawpmu span: fenced": 64,
    "rawpmu_read": 8,
    "rawpmu region": 84,
    "  each mark, with four": 28,
    "  each mark, TSC only": 14,
    "  enter and leave, switched off": 10,
}


class Figures(Case):
    def test_demo_and_budgets(self):
        commands = {"demo": "$BUILD/examples/demo", "bench": "$BUILD/tests/bench/probes"}
        results = self.in_lab("skylake", commands)

        demo = self.output(results["demo"])
        self.assertIn("emulated", demo)
        row, column = (re.search(rf"{way}-major(.*)", demo)[1].split() for way in ("row", "column"))
        self.assertEqual(row[2], column[2])
        self.assertGreater(float(column[4]), 4 * float(row[4]))

        bench = self.output(results["bench"])
        for name, budget in BUDGETS.items():
            cost = int(re.search(rf"^{name}.*? (\d+) +-", bench, re.MULTILINE)[1])
            self.assertTrue(0 < cost <= budget, f"{name}: {cost}")
