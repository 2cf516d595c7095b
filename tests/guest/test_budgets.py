# SPDX-License-Identifier: MIT
"""The demo, and the instruction budgets as the lab's model counts them."""

import re
import shlex

import manual
from support import ROOT, Case

BUDGETS = {
    "rawpmu span: fenced": 64,
    "rawpmu_read": 8,
    "rawpmu region": 84,
    "  each mark, with four": 28,
    "  each mark, TSC only": 14,
    "  enter and leave, switched off": 10,
}


class Figures(Case):
    def test_the_manuals_commands_in_a_checkout(self):
        outputs = {
            command: self.succeed(*shlex.split(command), cwd=ROOT, env={"MAKEFLAGS": ""})
            for command in manual.commands("checkout")
            if command != "make test"
        }
        for output in outputs.values():
            self.assertIn("emulated", output)
        demo = outputs["make demo"]
        row, column = (re.search(rf"{way}-major(.*)", demo)[1].split() for way in ("row", "column"))
        self.assertEqual(row[2], column[2])
        self.assertGreater(float(column[4]), 4 * float(row[4]))

    def test_budgets(self):
        bench = self.output(self.in_lab("skylake", {"bench": "$BUILD/tests/bench/probes"})["bench"])
        for name, budget in BUDGETS.items():
            cost = int(re.search(rf"^{name}.*? (\d+) +-", bench, re.MULTILINE)[1])
            self.assertTrue(0 < cost <= budget, f"{name}: {cost}")
