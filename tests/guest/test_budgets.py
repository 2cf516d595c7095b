# SPDX-License-Identifier: MIT
"""The probes' and the hooks' budgets of instructions, as the lab's model counts them."""

import re

from guest import QUIET_SKYLAKE, QUIET_ZEN4, SKYLAKE, GuestCase, on, slow, slow_on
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
    "  rawpmu_set": 4,
    "  rawpmu_arrived": 6,
    "  enter and leave, with room for 4 values": 182,
    "  enter, rawpmu_arrived and leave": 138,
}
# The most instructions that the module may add, with a tenth to spare for the kernel's share, and
# then the MSR reads on Intel and on AMD, and the MSR writes.
WITHOUT_A_SESSION = {
    "a switch away and back": (510, 0, 0, 0),
    "a timer interrupt": (36, 0, 0, 0),
    "a call from another CPU": (66, 0, 0, 0),
    "a page fault": (265, 0, 0, 0),
}
HOOK_BUDGETS = {
    "no session": WITHOUT_A_SESSION,
    "a session elsewhere": WITHOUT_A_SESSION,
    "its own session": {
        "a switch away and back": (2670, 3, 5, 4),
        "a timer interrupt": (108, 1, 0, 0),
        "a call from another CPU": (345, 4, 3, 0),
        "a page fault": (270, 0, 0, 0),
    },
}


class Budgets(GuestCase):
    @slow_on(QUIET_SKYLAKE)
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_what_the_hooks_add(self):
        bench = self.output(self.shell(f"{ROOT}/tests/bench/hooks"))
        on_amd = self.guest.machine == QUIET_ZEN4
        for state, budgets in HOOK_BUDGETS.items():
            for cause, (most, *reads, writes) in budgets.items():
                row = re.search(rf"^{cause}, {state} (.*)", bench, re.MULTILINE)
                instructions, *accesses = map(int, row[1].split())
                self.assertTrue(0 < instructions <= most, row[0])
                self.assertEqual(accesses, [reads[on_amd], writes], row[0])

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
