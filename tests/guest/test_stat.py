# SPDX-License-Identifier: MIT
"""stat on the emulated PMU, beside perf stat."""

import json

from support import ROOT, Case

SPIN = "$BUILD/tests/programs/spin"
CONTAINED = "$BUILD/tests/programs/contained"
USER = "-e instructions:u,branches:u"
MANY = "-e instructions:u," + ",".join(["branches:u"] * 9)
TRAVERSE, INLINING = "$BUILD/examples/traverse", "$BUILD/examples/inlining"
# A session holds CPU 1 while the command runs first there, and then on CPU 0.
CLAIMED = f"""
rawpmu stat -C 1 -e cycles sleep 100 2>/dev/null &
until grep -q 1 /sys/class/misc/rawpmu/claimed_cpus; do sleep 0.1; done
rawpmu stat --json {USER} sh -c "taskset -c 1 {SPIN} 100; taskset -c 0 {SPIN} 100"
taskset -c 0 rawpmu stat --json -o born {USER} sh -c "taskset -p 2 \\$\\$; {SPIN} 600; true"
kill $!; wait
"""
# An exclusive event of perf's keeps a child waiting just as a claim does.
CROWDED = f"""
perf stat -C 1 -e branches:De -o /dev/null /usr/bin/taskset -c 0 \\
    rawpmu stat --json -e branches:u /bin/sh -c "/usr/bin/taskset -p 2 \\$\\$; {SPIN} 600; true"
"""
ATTACH = f"""
mkfifo /run/go; {SPIN} 100 wait /run/go & exec 3>/run/go
rawpmu stat --json {USER} -p $! 3>&- &
until ls -l /proc/$!/fd 2>/dev/null | grep -q perf_event; do :; done
sleep 2; exec 3>&-; wait
"""
# The counter has 36 bits and counts 128 times over: two wraps, at a rate that silicon could reach.
# A busy host can hold the guest up for half a second, which stat then reports.
WRAPS = f"""
for attempt in 1 2 3 4 5 6 7 8; do
    taskset -c 0 rawpmu stat --json -o /run/wraps --pin 1 -e instructions:u {SPIN} 1200
    grep -q unseen /run/wraps || break
done
cat /run/wraps
"""
STOPPED = (
    "rawpmu stat --json --pin 1 -e instructions:u "
    "sh -c 'sleep 0.3; kill -STOP $PPID; sleep 2; kill -CONT $PPID; sleep 0.3'"
)


def counters(report, group=0):
    return {counter["event"]: counter for counter in report["groups"][group]["counters"]}


def metrics(report):
    return {metric["name"]: metric["value"] for metric in report["groups"][0]["metrics"]}


class Stat(Case):
    def report(self, result):
        self.output(result)
        self.assertRegex(result.stderr, r"\A\{", result.args)
        return json.loads(result.stderr)

    def fields(self, result):
        self.output(result)
        return [line.split(",") for line in result.stderr.splitlines() if "," in line[:40]]

    def assert_close(self, value, expected, share=0.001):
        self.assertAlmostEqual(float(value), expected, delta=expected * share)

    def check_agreement(self, profile, more):
        ways = {
            "free": f"{SPIN} 60 family",
            "cpu": f"-C 1 /usr/bin/taskset -c 1 {SPIN} 150",
            "repeat": f"-r 2 {SPIN} 60",
        }
        commands = {
            (tool, way): f"taskset -c 0 {tool} stat -x, {USER} {rest}"
            for tool in ("perf", "rawpmu")
            for way, rest in ways.items()
        }
        results = self.in_lab(profile, commands | more, "--modelled-tsc")
        for way in ways:
            with self.subTest(way):
                theirs, ours = (self.fields(results[tool, way]) for tool in ("perf", "rawpmu"))
                self.assertEqual(len(theirs), 2)
                for their, our in zip(theirs, ours, strict=False):
                    self.assert_close(our[0], float(their[0]))
                    self.assertEqual(our[1:3], their[1:3])
                    self.assertEqual(our.index("100.00"), their.index("100.00"))
        return results

    def test_on_intel(self):
        stat = "taskset -c 0 rawpmu stat --json"
        results = self.check_agreement(
            "skylake",
            {
                "pin": f"{stat} --pin 1 {USER} {SPIN} 300",
                "all": f"{stat} -a -A {USER} taskset -c 1 {SPIN} 150",
                # Long, since the lab's slow exec all falls to the first group of events.
                "multiplexed": f"{stat} --pin 1 {MANY} {SPIN} 3000",
                "exact": f"{stat} --pin 1 --exact {MANY} {SPIN} 200",
                "claimed": CLAIMED,
                "crowded": CROWDED,
                "attach": ATTACH,
                "intervals": f"{stat} -I 100 --pin 1 {USER} {SPIN} 300",
                "traverse": f"{stat} -r 2 -e instructions:u,cycles:u,cache-misses:u "
                f'--compare "{TRAVERSE} rows" "{TRAVERSE} columns"',
                "inlining": f"{stat} -r 2 -e instructions:u,L1-icache-load-misses:u "
                f'--compare "{INLINING} no" "{INLINING} yes"',
                "python": f"{ROOT}/docs/examples/read_stat.py {SPIN} 10",
            },
        )
        pinned = self.report(results["pin"])
        self.assertEqual(pinned["backend"], "module")
        self.assert_close(counters(pinned)["instructions:u"]["value"], 300e6)

        # The watchdog holds CPU 0, so perf counts that one.
        everywhere = self.report(results["all"])
        self.assertEqual([group["name"] for group in everywhere["groups"]], ["CPU0", "CPU1"])
        self.assertEqual(everywhere["backend"], "module and perf")
        self.assert_close(counters(everywhere, 1)["instructions:u"]["value"], 150e6, 0.01)

        multiplexed = self.report(results["multiplexed"])
        branches = counters(multiplexed)["branches:u"]
        self.assertTrue(branches["scaled"] and branches["coverage"] < 0.5, branches)
        self.assert_close(branches["value"], 300e6, 0.3)
        self.assertIn("under 50%", " ".join(multiplexed["notes"]))
        for counter in self.report(results["exact"])["groups"][0]["counters"][1:10]:
            self.assert_close(counter["value"], 20e6, 0.002)
            self.assertEqual((counter["coverage"], counter["scaled"]), (1, False))

        claimed = self.report(results["claimed"])
        instructions = counters(claimed)["instructions:u"]
        self.assert_close(instructions["value"], 100e6, 0.02)
        self.assertFalse(instructions["scaled"])
        self.assertLess(instructions["coverage"], 0.9)
        self.assertIn("claimed was not counted", " ".join(claimed["notes"]))

        # A child that never has a counter leaves no trace in perf's own times.
        born = counters(json.loads((self.scratch / "born").read_text()))
        self.assertLess(born["instructions:u"]["coverage"], 0.5)
        self.assertLess(counters(self.report(results["crowded"]))["branches:u"]["coverage"], 0.5)

        attached = counters(self.report(results["attach"]))
        self.assert_close(attached["instructions:u"]["value"], 100e6)
        intervals = [json.loads(line) for line in results["intervals"].stderr.splitlines()]
        self.assertGreater(len(intervals), 1)
        self.assert_close(sum(counters(i)["instructions:u"]["value"] for i in intervals), 300e6)

        traverse = self.report(results["traverse"])
        ratios = {row["name"]: row["ratio"] for row in traverse["ratios"]}
        self.assert_close(ratios["instructions:u"], 1)
        self.assertGreater(ratios["cache-misses:u"], 5)
        self.assertLess(metrics(traverse["b"])["ipc"], metrics(traverse["a"])["ipc"] / 2)
        self.assertEqual(traverse["b"]["hint"], "memory-bound")
        ratios = {row["name"]: row["ratio"] for row in self.report(results["inlining"])["ratios"]}
        self.assertGreater(ratios["L1-icache-load-misses:u"], 20)
        self.assertLess(ratios["instructions:u"], 1)

        printed = dict(line.split() for line in self.output(results["python"]).splitlines())
        self.assertGreater(int(printed["instructions"]), 10e6)

    def test_on_amd(self):
        results = self.check_agreement(
            "zen4",
            {
                "tree": "rawpmu stat --pin 1 --td-level 2 true",
                "container": f"{CONTAINED} rawpmu stat true",
                "compare": f"rawpmu stat --pin 1 -r 1 {MANY} --compare '{SPIN} 5' '{SPIN} 5'",
                "gate": f"RAWPMU_BACKEND=perf {CONTAINED} rawpmu bench --asm nop",
            }
            | {
                (tool, way): f"{tool} stat -x, -a --per-{way} -e instructions:u true"
                for tool in ("perf", "rawpmu")
                for way in ("core", "socket")
            },
        )
        for way, lines in {"core": 2, "socket": 1}.items():
            theirs, ours = (
                [[*line[:2], line[4]] for line in self.fields(results[tool, way])]
                for tool in ("perf", "rawpmu")
            )
            self.assertEqual((ours, len(ours)), (theirs, lines))
        self.assertRegex(results["compare"].stderr, r"branches:u .* counted for [\d.]+% and")
        for name in ("container", "gate"):
            self.output(results[name], 3)
            self.assertIn("seccomp", results[name].stderr)
        self.assertRegex(results["tree"].stderr, r"\n +backend_bound .*\n {3,}backend_bound_")

    def test_totals_outlast_wraps_or_say_that_they_may_not(self):
        profile = "skylake,width=36,percent=12800,faulty=0x10000"
        results = self.in_lab(profile, {"wraps": WRAPS, "stopped": STOPPED})
        report = json.loads(self.output(results["wraps"]))
        self.assertEqual(report["backend"], "module")
        self.assert_close(counters(report)["instructions:u"]["value"], 1200e6 * 128)

        stopped = self.report(results["stopped"])
        instructions = counters(stopped)["instructions:u"]
        self.assertTrue(instructions["coverage"] < 0.99 and not instructions["scaled"], stopped)
        self.assertIn("may have wrapped unseen", " ".join(stopped["notes"]))
