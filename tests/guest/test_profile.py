# SPDX-License-Identifier: MIT
"""profile with the emulated PMU's overflow interrupts, and the slow-pass probe with bpftrace.

tests/cli/test_profile_replay.py has the slow cases from stored recordings.
"""

import json

from guest import HIDE_SYMBOLS, QUIET_SKYLAKE, SKYLAKE, ZEN4, GuestCase, on, slow
from support import shares
from verdicts import Verdicts, leader

HOTSPOTS = "$BUILD/tests/programs/hotspots"
# perf cannot write to the host's files.
PREPARE = f"{HIDE_SYMBOLS}; chmod 777 /run; cd /run"
PROFILE = "rawpmu profile --json"
PRETEND = "export LD_PRELOAD=$BUILD/tests/pretend_precise.so"
SPLIT = f"{PROFILE} --cpu 1 -F 500 -g -e cycles,{{misses}} {HOTSPOTS} split 3"
TAIL = f"{PROFILE} --cpu 1 -c 10007 --slowest"
ATTACH = f"""
RAWPMU_BACKEND=%s taskset -c 1 {HOTSPOTS} even 100000000 &
await rawpmu ctl -p $!
{PROFILE} -p $! %s; status=$?; kill $!; wait; exit $status
"""
CROWDED = "$BUILD/tests/programs/crowded"
ATTACH_TO_CROWDED = f"""
RAWPMU_BACKEND=perf taskset -c 1 {CROWDED} @tail 0 100000000 &
await rawpmu ctl -p $!
{PROFILE} -p $! --duration 0.2; status=$?; kill $!; wait; exit $status
"""
DENIED = """
echo 3 >/proc/sys/kernel/perf_event_paranoid
setpriv --reuid 9 rawpmu profile -o /run/denied true
"""
SLOW_PASS = r"""
printf("%s %d %d %d %d\n", str(arg0), arg1, arg5, *(int64 *)uptr(arg4 + 8), arg3);"""


class Profile(GuestCase, Verdicts):
    def profile(self, *commands):
        prepared = {command: f"{PREPARE}; {command}" for command in commands}
        return list(self.in_guest(prepared).values())

    def reports(self, *commands):
        return [json.loads(self.output(result)) for result in self.profile(*commands)]

    def check_refusal(self, command, reason):
        (result,) = self.profile(command)
        self.output(result, 3)
        self.assertIn(reason, result.stderr)

    @slow
    @on(SKYLAKE)
    def test_cycles_and_misses_are_in_different_functions(self):
        (split,) = self.reports(SPLIT.format(misses="L1-dcache-load-misses"))
        self.check_split(split)
        self.assertIn("can skid", " ".join(split["notes"]))
        self.assertFalse(split["events"][0]["precise"])

    @slow
    @on(ZEN4)
    def test_ibs_is_asked_for_cycles_alone(self):
        (report,) = self.reports(f"{PRETEND}; {SPLIT.format(misses='cache-misses')}")
        self.check_split(report)
        self.assertEqual([event["precise"] for event in report["events"]], [True, False])
        kernel = [row["events"][0] for row in report["functions"] if row["binary"] == "[kernel]"]
        self.assertEqual(sum(cycles["samples"] for cycles in kernel), 0)

    @on(SKYLAKE)
    def test_the_tail_shows_a_function_that_the_whole_run_hides(self):
        rare, whole = self.reports(f"{TAIL} 1% {HOTSPOTS} rare 20000", f"{PROFILE} -i perf.data")
        self.check_rare_tail(rare)
        self.assertLess(shares(whole)["rare"], 0.05)

    @slow
    @on(SKYLAKE)
    def test_a_tail_that_is_only_longer_blames_nothing(self):
        (even,) = self.reports(f"{TAIL} 5% {HOTSPOTS} even 14000")
        self.check_even_tail(even)

    @slow
    @on(SKYLAKE)
    def test_attaching_to_a_region(self):
        (attached,) = self.reports(ATTACH % ("perf", "--duration 1 -c 30011 --region path"))
        self.assertEqual(leader(attached), "compute")
        self.assertNotIn("between_passes", shares(attached))

    @on(SKYLAKE)
    def test_pebs_is_asked_for_where_the_event_has_it(self):
        events = "cycles:p,mem_load_retired.l3_miss,r412e"
        (result,) = self.profile(f"{PRETEND}; {PROFILE} -e {events} true")
        precise = [event["precise"] for event in json.loads(result.stdout)["events"]]
        self.assertEqual(precise, [True, True, False])

    @on(SKYLAKE)
    def test_refusals(self):
        self.check_refusal(f"{PROFILE} -e cycles:p true", "cannot be sampled precisely")
        self.check_refusal(ATTACH % ("module", "--duration 1"), "RAWPMU_BACKEND=perf")
        self.check_refusal(DENIED, "perf_event_paranoid=2")

    @on(SKYLAKE)
    def test_a_sampler_that_a_session_starves_in_part_is_refused(self):
        starved = f"{PROFILE} --cpu 1 -c 20011 {CROWDED} @tail 5000 200"
        self.check_refusal(starved, "cycles:u had a counter for only")

    @slow
    @on(SKYLAKE, ZEN4)
    def test_the_ways_to_starve_a_sampler_and_not_to(self):
        sample = f"{PROFILE} --cpu 1 -c 20011"
        self.check_refusal(f"{sample} {CROWDED} @tail 0 5000", "had a counter for only")
        self.check_refusal(ATTACH_TO_CROWDED, "had a counter for only 0%")
        many = "cycles,instructions,branches,branch-misses,cache-misses,cache-references,r1c4,r1c5"
        *beside, in_turns = self.reports(
            f"{sample} {CROWDED} cycles,instructions 0 9000",
            f"RAWPMU_BACKEND=time {sample} {CROWDED} @tail 0 9000",
            f"{sample} -e {many} {HOTSPOTS} split 1",
        )
        self.assertEqual([leader(report) for report in beside], ["during"] * 2)
        self.assertIn("had a counter for only", " ".join(in_turns["notes"]))

    @slow
    @on(SKYLAKE)
    def test_a_pid_namespace_is_named_as_what_broke_the_join(self):
        inside = f"{PROFILE} --cpu 1 -c 20011 --region path unshare -pf {HOTSPOTS} even 500"
        (result,) = self.profile(inside)
        self.assertIn("calls itself process 1,", self.output(result, 3))

    @slow
    @on(QUIET_SKYLAKE)
    def test_bpftrace_sees_the_slow_passes_alone(self):
        trace = f"""
        taskset -c 1 bpftrace -q -e "usdt:{HOTSPOTS}:rawpmu:slow_pass"'{{ {SLOW_PASS} }}' \\
            -c "{HOTSPOTS} threshold"
        """
        rows = [line.split() for line in self.output(self.shell(trace)).splitlines() if line]
        self.assertEqual([row[:3] for row in rows], [["path", "3", "2"], ["path", "7", "2"]])
        # bpftrace shares the CPU, and is counted too when it preempts a pass.
        for *_, instructions, flags in rows:
            self.assertGreater(int(instructions), 2000000)
            self.assertTrue(int(instructions) < 2000030 or int(flags) & 4, rows)
