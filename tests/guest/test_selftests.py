# SPDX-License-Identifier: MIT
"""The programs of tests/selftests, each on the machines where it can find something new."""

from guest import (
    ALDER_LAKE,
    ALDER_LAKE_ON_5_10,
    ARROW_LAKE,
    ARROW_LAKE_ON_6_1,
    SAPPHIRE_RAPIDS,
    SKYLAKE,
    ZEN3,
    ZEN4,
    GuestCase,
    Machine,
    on,
    slow,
    slow_on,
)
from support import ROOT

SOURCES = {path.stem for path in (ROOT / "tests/selftests").glob("*.c")} - {"races"}
EVERY = SOURCES - {"no_pmu"} | {"exact-clang", "exact-O0"}
USUAL = EVERY - {"endurance", "exact-O0", "switches"}
# Those that depend on the PMU's shape, and those that depend on the kernel.
REGISTERS = {"exact", "device", "offered", "registers"}
KERNEL = {"device", "flags", "loss", "offered", "processes", "registers", "sharing", "switches"}
# These vary the compiler or the program, and not the PMU, so `make test` runs them on one vendor.
VENDOR_NEUTRAL = {"descriptors", "exact-clang", "exact-O0"}
PROGRAMS_OF = {
    SKYLAKE: EVERY,
    ZEN4: EVERY,
    SAPPHIRE_RAPIDS: USUAL,
    ZEN3: USUAL,
    ALDER_LAKE: USUAL,
    ARROW_LAKE: KERNEL | {"exact"},
    Machine("skylake", options=("--parallel",)): KERNEL,
    Machine("skylake,force-abort=1", "6.1"): KERNEL,
    Machine("zen3,weak-lfence=1", "6.12"): KERNEL | {"fence"},
    Machine("none"): {"no_pmu", "switches"},
    Machine("perfmon2", "6.12"): REGISTERS,
    Machine("perfmon2,version=3,gp=0xf", "6.12"): REGISTERS,
    Machine("future"): REGISTERS,
    Machine("k10", "6.1"): REGISTERS,
    Machine("skylake", "5.10"): USUAL | KERNEL,
    # These CPUs are newer than their kernels.
    Machine("zen4", "5.10"): USUAL | KERNEL,
    ALDER_LAKE_ON_5_10: REGISTERS,
    ARROW_LAKE_ON_6_1: REGISTERS,
}


class Selftests(GuestCase):
    """Single-stepping is slow to emulate, and the host tests race the time backend natively."""

    def race(self, *variants):
        chosen = " ".join(f"-v {variant}" for variant in variants)
        self.relay_tap(f"$BUILD/tests/selftests/races {chosen}")

    @on(ZEN4)
    def test_races_with_four_counters(self):
        self.race("module")

    @slow
    @on(SKYLAKE)
    def test_races_on_the_modules_other_paths(self):
        self.race("module_two", "module_chosen", "module_released")

    @slow
    @on(SKYLAKE)
    def test_races_on_perf(self):
        self.race("perf", "perf_chosen", "perf_released")

    @on(ALDER_LAKE, ARROW_LAKE, ALDER_LAKE_ON_5_10, ARROW_LAKE_ON_6_1)
    def test_offered_on_a_performance_core(self):
        no_watchdog = "echo 0 >/proc/sys/kernel/nmi_watchdog"
        self.relay_tap(f"{no_watchdog}; RAWPMU_TEST_CPU=0 $BUILD/tests/selftests/offered")


def selftest(name):
    @slow_on(*[ZEN4] * (name in VENDOR_NEUTRAL))
    @on(*(machine for machine, programs in PROGRAMS_OF.items() if name in programs))
    def test(self):
        self.relay_tap(f"$BUILD/tests/selftests/{name}")

    return test


for program in SOURCES | EVERY:
    setattr(Selftests, f"test_{program}", selftest(program))
