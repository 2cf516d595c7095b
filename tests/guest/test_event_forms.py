# SPDX-License-Identifier: MIT
"""The ways in which perf's users write an event, through both tools on the emulated PMU."""

import csv
import json
import re

from guest import (
    ALDER_LAKE,
    HIDE_SYMBOLS,
    QUIET_SKYLAKE,
    QUIET_ZEN4,
    SKYLAKE,
    GuestCase,
    on,
    slow,
    slow_on,
)

SPIN = "$BUILD/tests/programs/spin"
TOOLS = ("perf", "rawpmu")


def rows(result):
    """The rows of counts, as (event, count), where a count may be a reason for there being none."""
    lines = (line for line in result.stderr.splitlines() if line.count(";") >= 4)
    return [(row[2], row[0]) for row in csv.reader(lines, delimiter=";") if row[2]]


class EventForms(GuestCase):
    def through_both(self, arguments):
        done = self.in_guest({t: f"taskset -c 0 {t} stat -x';' {arguments}" for t in TOOLS})
        for result in done.values():
            self.output(result)
        return rows(done["perf"]), rows(done["rawpmu"])

    @slow_on(QUIET_ZEN4)
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_modifiers_and_raw_encodings_count_as_in_perf(self):
        raw = "r5300c2:u" if "zen" in self.guest.machine.profile else "r5300c4:u"
        # Each list fits the counters, so nothing is scaled.
        for events in (
            "instructions:uD,instructions:uH,instructions:uP",
            f"{raw},'{{branch-loads:u,branches:u}}:WS'",
        ):
            theirs, ours = self.through_both(f"-e {events} {SPIN} 20")
            self.assertEqual([name for name, _ in ours], [name for name, _ in theirs])
            self.assertEqual(len(ours), 3)
            for (name, our), (_, their) in zip(ours, theirs, strict=True):
                self.assertAlmostEqual(int(our), int(their), delta=int(their) / 1000, msg=name)

    @on(SKYLAKE)
    def test_a_modifier_that_perf_reads_otherwise_has_a_note(self):
        result = self.shell("rawpmu stat -x';' -e 'r1c2:e,r1c2:I,{r2c2}:e,branches:I' true")
        self.output(result)
        notes = re.findall(r"in (\S+), :. means (\w+)", result.stderr)
        self.assertEqual(notes, [("r1c2:e", "edge"), ("r1c2:I", "invert")])

    @on(SKYLAKE)
    def test_tracepoints_count_as_in_perf(self):
        events = "'syscalls:sys_enter_*read*',sched:sched_process_exit,alignment-faults"
        copy = "dd if=/dev/zero of=/dev/null count=100 status=none"
        theirs, ours = self.through_both(f"-e {events} {copy}")
        self.assertEqual(sorted(ours), sorted(theirs))
        self.assertGreaterEqual(int(dict(ours)["syscalls:sys_enter_read"]), 100)

    @slow
    @on(SKYLAKE)
    def test_a_wildcard_may_name_more_events_than_a_list_holds(self):
        result = self.shell("rawpmu stat -x';' -e 'syscalls:sys_enter_*' -M ipc true")
        self.output(result)
        self.assertGreater(len(rows(result)), 300)
        self.assertEqual(dict(rows(result))["syscalls:sys_enter_exit_group"], "1")

    @slow
    @on(QUIET_SKYLAKE)
    def test_events_that_only_the_kernel_encodes_take_the_cpu_from_the_module(self):
        done = self.in_guest(
            {
                events: f"rawpmu stat --json --pin 1 -e instructions:u,{events} {SPIN} 5"
                for events in ("node-loads", "branches:H", "L1-dcache-prefetches", "msr/tsc/")
            }
        )
        reports = {events: json.loads(result.stderr) for events, result in done.items()}
        backends = [report["backend"] for report in reports.values()]
        self.assertEqual(backends, ["perf", "perf", "module", "module"])
        reasons = [report["groups"][0]["counters"][1]["reason"] for report in reports.values()]
        self.assertEqual(reasons, [None, None, "not supported", None])

    @slow
    @on(QUIET_SKYLAKE)
    def test_a_pinned_event_with_no_counter_is_not_a_zero(self):
        result = self.shell(f"rawpmu stat -x';' -C 1 -e {','.join(['branches:D'] * 9)} {SPIN} 5")
        self.assertEqual(rows(result)[-1], ("branches:D", "<not counted>"))
        self.assertIn("is pinned, and there was no counter for it", result.stderr)

    @slow
    @on(QUIET_SKYLAKE)
    def test_a_weak_group_that_does_not_fit_is_broken_up(self):
        group = "{" + ",".join(["branches:u"] * 9) + "}"
        done = self.in_guest(
            {w: f"rawpmu stat -x';' -e '{group}{w}' {SPIN} 200" for w in ("", ":W")}
        )
        self.output(done[""], 2)
        self.assertEqual([count.isdigit() for _, count in rows(done[":W"])], [True] * 9)

    @slow
    @on(QUIET_ZEN4)
    def test_each_command_takes_libpfms_names(self):
        name = "RETIRED_BRANCH_INSTRUCTIONS"
        done = self.in_guest(
            {
                "stat": f"rawpmu stat -x';' -e {name}:u,ex_ret_brn:u {SPIN} 5",
                "bench": f"rawpmu bench --json --runs 11 -e {name} --asm 'jmp 1f; 1:'",
                "profile": f"{HIDE_SYMBOLS}; rawpmu profile -e {name} -c 20011 -o /run/p {SPIN} 50",
            }
        )
        (_, theirs), (_, ours) = rows(done["stat"])
        self.assertEqual(theirs, ours)
        self.assertGreater(int(ours), 1e5)
        self.assertIn(name, self.output(done["bench"]))
        self.assertRegex(self.output(done["profile"]), rf"{name}:u: \d{{3}} samples")

    @on(ALDER_LAKE)
    def test_each_core_type_counts_its_own_events(self):
        events = "cpu_core/instructions/u,cpu_atom/instructions/u"
        both = f"sh -c 'taskset -c 0 {SPIN} 20; taskset -c 1 {SPIN} 40'"
        theirs, ours = self.through_both(f"--no-scale -e {events} {both}")
        self.assertEqual([name for name, _ in ours], events.split(","))
        for (name, our), (_, their) in zip(ours, theirs, strict=True):
            self.assertAlmostEqual(int(our), int(their), delta=int(their) / 100, msg=name)
        result = self.shell(f"rawpmu stat -x';' -e idq.dsb_uops:u,branches:u {both}")
        names = ["cpu_core/idq.dsb_uops:u/", "cpu_core/branches:u/", "cpu_atom/branches:u/"]
        self.assertEqual([name for name, _ in rows(result)], names)
