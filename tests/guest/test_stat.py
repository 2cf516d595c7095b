# SPDX-License-Identifier: MIT
"""stat on the emulated PMU, beside perf stat."""

import json

from guest import QUIET_SKYLAKE, QUIET_ZEN4, GuestCase, Machine, on, slow_on
from support import ROOT

SPIN = "$BUILD/tests/programs/spin"
CONTAINED = "$BUILD/tests/programs/contained"
STAT = "taskset -c 0 rawpmu stat --json"
USER = "-e instructions:u,branches:u"
MANY = "-e instructions:u," + ",".join(["branches:u"] * 9)
TRAVERSE, INLINING = "$BUILD/examples/traverse", "$BUILD/examples/inlining"
# For where time counts: a guest that waits for the host's files is the one thing that a busy host
# can slow down.
SPIN_FROM_MEMORY = f"cp {SPIN} /run; {STAT} --pin 1 {{events}} /run/spin {{millions}}"
# A session holds CPU 1 while the command runs first there, and then on CPU 0.
CLAIMED = f"""
cp {SPIN} /run
rawpmu stat -C 1 -e cycles sleep 1000 2>/dev/null &
await cpu_1_is_claimed
rawpmu stat --json {USER} sh -c "taskset -c 1 /run/spin 100; taskset -c 0 /run/spin 100"
taskset -c 0 rawpmu stat --json -o born {USER} sh -c "taskset -p 2 \\$\\$; /run/spin 200; true"
kill $!; wait
"""
# An exclusive event of perf's keeps a child waiting just as a claim does.
CROWDED = f"""
perf stat -C 1 -e branches:De -o /dev/null taskset -c 0 \\
    rawpmu stat --json -e branches:u sh -c "taskset -p 2 \\$\\$; {SPIN} 200; true"
"""
ATTACH = f"""
mkfifo /run/go; {SPIN} 100 wait /run/go & exec 3>/run/go
rawpmu stat --json {USER} -p $! 3>&- &
await is_pausing $!
exec 3>&-; wait
"""
# The counter has 36 bits and counts 128 times over: two wraps, at a rate that silicon could reach.
NARROW = Machine("skylake,width=36,percent=12800,faulty=0x10000")
# At 64 events to a tick of the guest's 1 GHz TSC.
SECONDS_TO_WRAP = 2**36 / 64 / 1e9
HELD_UP = f"sleep 0.3; kill -STOP $PPID; sleep {SECONDS_TO_WRAP:.1f}; kill -CONT $PPID; sleep 0.3"


def counters(report, group=0):
    return {counter["event"]: counter for counter in report["groups"][group]["counters"]}


def metrics(report):
    return {metric["name"]: metric["value"] for metric in report["groups"][0]["metrics"]}


def ratios(report):
    return {row["name"]: row["ratio"] for row in report["ratios"]}


class Stat(GuestCase):
    def report(self, command):
        result = self.shell(command)
        self.output(result)
        self.assertRegex(result.stderr, r"\A\{", command)
        return json.loads(result.stderr)

    def perfs_rows_and_ours(self, arguments):
        tools = ("perf", "rawpmu")
        commands = {tool: f"taskset -c 0 {tool} stat -x, {arguments}" for tool in tools}
        for result in self.in_guest(commands).values():
            self.output(result)
            yield [line.split(",") for line in result.stderr.splitlines() if "," in line[:40]]

    def assert_close(self, value, expected, share=0.001):
        self.assertAlmostEqual(float(value), expected, delta=expected * share)

    def check_agreement(self, arguments):
        theirs, ours = self.perfs_rows_and_ours(f"{USER} {arguments}")
        self.assertEqual(len(theirs), 2)
        for their, our in zip(theirs, ours, strict=False):
            self.assert_close(our[0], float(their[0]))
            self.assertEqual(our[1:3], their[1:3])
            self.assertEqual(our.index("100.00"), their.index("100.00"))

    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_agrees_with_perf_on_threads_and_children(self):
        self.check_agreement(f"{SPIN} 60 family")

    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_agrees_with_perf_on_a_cpu(self):
        self.check_agreement(f"-C 1 taskset -c 1 {SPIN} 150")

    @slow_on(QUIET_ZEN4)
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_agrees_with_perf_on_repeats(self):
        self.check_agreement(f"-r 2 {SPIN} 60")

    @on(QUIET_ZEN4)
    def test_agrees_with_perf_on_cores_and_sockets(self):
        for way, lines in {"core": 2, "socket": 1}.items():
            theirs, ours = (
                [[*row[:2], row[4]] for row in rows]
                for rows in self.perfs_rows_and_ours(f"-a --per-{way} -e instructions:u true")
            )
            self.assertEqual((ours, len(ours)), (theirs, lines))

    @on(QUIET_SKYLAKE)
    def test_a_pinned_command_is_counted_by_the_module(self):
        pinned = self.report(f"{STAT} --pin 1 {USER} {SPIN} 300")
        self.assertEqual(pinned["backend"], "module")
        self.assert_close(counters(pinned)["instructions:u"]["value"], 300e6)

    @on(QUIET_SKYLAKE)
    def test_perf_counts_the_cpu_that_the_watchdog_holds(self):
        everywhere = self.report(f"{STAT} -a -A {USER} taskset -c 1 {SPIN} 150")
        self.assertEqual([group["name"] for group in everywhere["groups"]], ["CPU0", "CPU1"])
        self.assertEqual(everywhere["backend"], "module and perf")
        self.assert_close(counters(everywhere, 1)["instructions:u"]["value"], 150e6, 0.01)

    @on(QUIET_SKYLAKE)
    def test_multiplexing(self):
        multiplexed = self.report(SPIN_FROM_MEMORY.format(events=MANY, millions=300))
        estimates = multiplexed["groups"][0]["counters"][:10]
        for counter, true_count in zip(estimates, [300e6] + 9 * [30e6], strict=True):
            self.assertTrue(counter["scaled"] and counter["coverage"] < 0.5, counter)
            # A round has 70 turns. The exec may idle away one of them, and the exit another.
            self.assert_close(counter["value"], true_count, 2 / 70)
        self.assertIn("under 50%", " ".join(multiplexed["notes"]))

    @on(QUIET_SKYLAKE)
    def test_exact_runs_the_command_for_each_round(self):
        exact = self.report(f"{STAT} --pin 1 --exact {MANY} {SPIN} 200")
        for counter in exact["groups"][0]["counters"][1:10]:
            self.assert_close(counter["value"], 20e6, 0.002)
            self.assertEqual((counter["coverage"], counter["scaled"]), (1, False))

    @on(QUIET_SKYLAKE)
    def test_time_on_a_claimed_cpu_is_not_covered(self):
        claimed = self.report(CLAIMED)
        instructions = counters(claimed)["instructions:u"]
        self.assert_close(instructions["value"], 100e6, 0.02)
        self.assertFalse(instructions["scaled"])
        self.assertLess(instructions["coverage"], 0.9)
        self.assertIn("claimed was not counted", " ".join(claimed["notes"]))

        # A child that never has a counter leaves no trace in perf's own times.
        born = counters(json.loads((self.scratch / "born").read_text()))
        self.assertLess(born["instructions:u"]["coverage"], 0.5)

    @on(QUIET_SKYLAKE)
    def test_time_behind_an_exclusive_event_is_not_covered(self):
        self.assertLess(counters(self.report(CROWDED))["branches:u"]["coverage"], 0.5)

    @on(QUIET_SKYLAKE)
    def test_attaching(self):
        self.assert_close(counters(self.report(ATTACH))["instructions:u"]["value"], 100e6)

    @on(QUIET_SKYLAKE)
    def test_intervals_add_up(self):
        printed = self.shell(f"{STAT} -I 100 --pin 1 {USER} {SPIN} 300").stderr
        intervals = [json.loads(line) for line in printed.splitlines()]
        self.assertGreater(len(intervals), 1)
        self.assert_close(sum(counters(i)["instructions:u"]["value"] for i in intervals), 300e6)

    @on(QUIET_SKYLAKE)
    def test_comparing_two_ways_to_walk_a_matrix(self):
        walks = self.report(
            f"{STAT} -r 2 -e instructions:u,cycles:u,cache-misses:u "
            f'--compare "{TRAVERSE} rows" "{TRAVERSE} columns"'
        )
        self.assert_close(ratios(walks)["instructions:u"], 1)
        self.assertGreater(ratios(walks)["cache-misses:u"], 5)
        self.assertLess(metrics(walks["b"])["ipc"], metrics(walks["a"])["ipc"] / 2)
        self.assertEqual(walks["b"]["hint"], "memory-bound")

    @on(QUIET_SKYLAKE)
    def test_comparing_a_call_with_inlining(self):
        inlining = self.report(
            f"{STAT} -r 2 -e instructions:u,L1-icache-load-misses:u "
            f'--compare "{INLINING} no" "{INLINING} yes"'
        )
        self.assertGreater(ratios(inlining)["L1-icache-load-misses:u"], 20)
        self.assertLess(ratios(inlining)["instructions:u"], 1)

    @on(QUIET_ZEN4)
    def test_a_comparison_shows_its_coverage(self):
        result = self.shell(f"rawpmu stat --pin 1 -r 1 {MANY} --compare '{SPIN} 5' '{SPIN} 5'")
        self.assertRegex(result.stderr, r"branches:u .* counted for [\d.]+% and")

    @on(QUIET_SKYLAKE)
    def test_the_python_example(self):
        printed = self.output(self.shell(f"{ROOT}/docs/examples/read_stat.py {SPIN} 10"))
        self.assertGreater(int(dict(map(str.split, printed.splitlines()))["instructions"]), 10e6)

    @on(QUIET_ZEN4)
    def test_top_down_is_a_tree(self):
        tree = self.shell("rawpmu stat --pin 1 --td-level 2 true").stderr
        self.assertRegex(tree, r"\n +backend_bound .*\n {3,}backend_bound_")

    @on(QUIET_ZEN4)
    def test_a_containers_seccomp_filter_is_named(self):
        commands = {
            "stat": f"{CONTAINED} rawpmu stat true",
            "bench": f"RAWPMU_BACKEND=perf {CONTAINED} rawpmu bench --asm nop",
        }
        for result in self.in_guest(commands).values():
            self.output(result, 3)
            self.assertIn("seccomp", result.stderr)

    @on(NARROW)
    def test_totals_outlast_wraps(self):
        report = self.report(SPIN_FROM_MEMORY.format(events="-e instructions:u", millions=1200))
        self.assertEqual(report["backend"], "module")
        self.assert_close(counters(report)["instructions:u"]["value"], 1200e6 * 128)

    @on(NARROW)
    def test_a_wrap_that_may_have_been_missed_is_reported(self):
        stopped = self.report(f"{STAT} --pin 1 -e instructions:u sh -c '{HELD_UP}'")
        instructions = counters(stopped)["instructions:u"]
        self.assertTrue(instructions["coverage"] < 0.99 and not instructions["scaled"], stopped)
        self.assertIn("may have wrapped unseen", " ".join(stopped["notes"]))
