# SPDX-License-Identifier: MIT
"""profile with the emulated PMU's overflow interrupts, and the slow-pass probe with bpftrace."""

import json

from support import HIDE_SYMBOLS, Case, shares

HOTSPOTS = "$BUILD/tests/programs/hotspots"
# perf cannot write to the host's files.
PREPARE = f"{HIDE_SYMBOLS}; chmod 777 /run"
PROFILE = "cd /run; rawpmu profile --json"
PRETEND = "export LD_PRELOAD=$BUILD/tests/pretend_precise.so"
SPLIT = f"{PROFILE} --cpu 1 -F 500 -g -e cycles,cache-misses {HOTSPOTS} split 3"
ATTACH = f"""
RAWPMU_BACKEND=%s taskset -c 1 {HOTSPOTS} even 100000000 &
until rawpmu ctl -p $! >/dev/null 2>&1; do sleep 0.1; done
{PROFILE} -p $! %s; status=$?; kill $!; wait; exit $status
"""
SLOW_PASS = r"""
printf("%s %d %d %d %d\n", str(arg0), arg1, arg5, *(int64 *)uptr(arg4 + 8), arg3);"""


def leader(report, column=0):
    by_name = shares(report, column)
    return max(by_name, key=by_name.get)


class Profile(Case):
    def report(self, result, status=0):
        return json.loads(self.output(result, status))

    def refusal(self, result, reason):
        self.output(result, 3)
        self.assertIn(reason, result.stderr)

    def check_split(self, report):
        self.assertEqual([leader(report, 0), leader(report, 1)], ["compute", "wander"])
        self.assertTrue(shares(report, 1, "above_cycles")["wander"])
        self.assertFalse(shares(report, 1, "above_cycles")["compute"])

    def test_on_intel(self):
        tail = f"{PROFILE} --cpu 1 -c 10007 --slowest"
        results = self.in_lab(
            "skylake",
            {
                "prepare": PREPARE,
                "split": SPLIT.replace("cycles,cache-misses", "cycles,L1-dcache-load-misses"),
                "rare": f"{tail} 1% {HOTSPOTS} rare 20000",
                "whole": f"{PROFILE} -i perf.data",
                "even": f"{tail} 5% {HOTSPOTS} even 14000",
                "insist": f"{PROFILE} -e cycles:p true",
                "pebs": f"{PRETEND}; {PROFILE} -e cycles:p,mem_load_retired.l3_miss,r412e true",
                "module": ATTACH % ("module", "--duration 1"),
                "attach": ATTACH % ("perf", "--duration 3 -c 30011 --region path"),
                "denied": "echo 3 >/proc/sys/kernel/perf_event_paranoid; "
                "setpriv --reuid 9 /proc/self/fd/3 profile -o /run/denied true 3<$BUILD/rawpmu",
            },
        )
        split = self.report(results["split"])
        self.check_split(split)
        self.assertIn("can skid", " ".join(split["notes"]))
        self.assertFalse(split["events"][0]["precise"])

        rare, even = self.report(results["rare"]), self.report(results["even"])
        self.assertEqual(leader(rare), "rare")
        self.assertTrue(shares(rare, key="above_typical")["rare"])
        self.assertLess(shares(self.report(results["whole"]))["rare"], 0.05)
        self.assertNotIn("between_passes", shares(rare) | shares(even))
        self.assertFalse(any(shares(even, key="above_typical").values()))
        self.assertAlmostEqual(
            shares(even)["compute"], shares(even, key="typical_share")["compute"], delta=0.2
        )

        # How many samples three seconds give depends on the host, and few are inconclusive.
        self.assertIn(results["attach"].returncode, (0, 4), results["attach"].stderr)
        attached = json.loads(results["attach"].stdout)
        self.assertEqual(leader(attached), "compute")
        self.assertNotIn("between_passes", shares(attached))

        self.refusal(results["insist"], "cannot be sampled precisely")
        events = json.loads(results["pebs"].stdout)["events"]
        self.assertEqual([event["precise"] for event in events], [True, True, False])
        self.refusal(results["module"], "RAWPMU_BACKEND=perf")
        self.refusal(results["denied"], "perf_event_paranoid=2")

    def test_on_amd(self):
        results = self.in_lab("zen4", {"prepare": PREPARE, "ibs": f"{PRETEND}; {SPLIT}"})
        report = self.report(results["ibs"])
        self.check_split(report)
        self.assertEqual([event["precise"] for event in report["events"]], [True, False])
        self.assertNotIn("[kernel]", [row["binary"] for row in report["functions"]])

    def test_bpftrace_sees_the_slow_passes_alone(self):
        trace = f"""
        taskset -c 1 bpftrace -q -e "usdt:{HOTSPOTS}:rawpmu:slow_pass"'{{ {SLOW_PASS} }}' \\
            -c "{HOTSPOTS} threshold"
        """
        result = self.in_lab("skylake", {"trace": trace}, "--modelled-tsc")["trace"]
        rows = [line.split() for line in self.output(result).splitlines() if line]
        self.assertEqual([row[:3] for row in rows], [["path", "3", "2"], ["path", "7", "2"]])
        # bpftrace shares the CPU, and is counted too when it preempts a pass.
        for *_, instructions, flags in rows:
            self.assertGreater(int(instructions), 2000000)
            self.assertTrue(int(instructions) < 2000030 or int(flags) & 4, rows)
