# SPDX-License-Identifier: MIT
"""The programs of tests/torture. Their arguments are a seed, requests and rounds of the storm."""

import os

from guest import RT_TORTURE, TORTURE, GuestCase, Machine, on, slow
from support import ROOT

SCRIPT = ROOT / "tests/torture/in-guest"
SEED = int(os.environ.get("SEED", "1"))


class Torture(GuestCase):
    @on(RT_TORTURE)
    def test_short(self):
        self.relay_tap(f"{SCRIPT} 1 10000 2")

    @slow
    @on(RT_TORTURE, Machine("skylake", "rt", TORTURE))
    def test_long_with_preemption(self):
        self.relay_tap(f"{SCRIPT} {SEED} 100000 20")

    @on(Machine("skylake", "debug", TORTURE), Machine("zen4", "debug", TORTURE))
    def test_long_with_the_kernels_checks(self):
        self.relay_tap(f"{SCRIPT} {SEED} 100000 4")
