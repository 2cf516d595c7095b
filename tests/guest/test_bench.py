# SPDX-License-Identifier: MIT
"""bench, selftest and doctor on the emulated PMU."""

import json

from support import HIDE_SYMBOLS, Case

BENCH = "rawpmu bench --json --runs 11"
BUSY = """
rawpmu stat -C 1 -e cycles sleep 100 2>/dev/null &
until grep -q 1 /sys/class/misc/rawpmu/claimed_cpus; do sleep 0.1; done
echo $! >&2; rawpmu doctor --json; status=$?; kill $!; wait; exit $status
"""


class Lab(Case):
    def medians(self, result):
        report = json.loads(self.output(result))
        return {cost["name"]: cost["median"] for cost in report["snippets"][0]["costs"]}

    def checks(self, result, status):
        return {check["name"]: check for check in json.loads(self.output(result, status))["checks"]}

    def check_known_answers(self, profile, more):
        results = self.in_lab(
            profile,
            {
                "empty": f"{BENCH} --asm ''",
                "nops": f"{BENCH} --asm '.rept 20; nop; .endr'",
                "perf": f"RAWPMU_BACKEND=perf {BENCH} --asm 'nop; nop'",
                "passes": f"{BENCH} --asm 'jmp 1f; 1: nop' -e instructions" + ",branches" * 12,
                "topdown": f"{BENCH} --asm nop --topdown",
                "library": "taskset -c 1 $BUILD/examples/bench",
                "selftest": "LD_PRELOAD=$BUILD/tests/stalled_sleep.so rawpmu selftest --json",
            }
            | more,
        )
        for name, instructions in {"empty": 0, "nops": 20, "perf": 2, "passes": 2}.items():
            self.assertEqual(self.medians(results[name])["instructions"], instructions, name)
        passes = json.loads(results["passes"].stdout)
        self.assertEqual((passes["backend"], passes["passes"] > 1), ("module", True))
        self.assertEqual([cost["median"] for cost in passes["snippets"][0]["costs"][2:]], [1] * 12)
        shares = json.loads(self.output(results["topdown"]))["snippets"][0]["metrics"]
        self.assertAlmostEqual(sum(share["value"] for share in shares), 1, delta=0.02)
        self.assertRegex(self.output(results["library"]), r"instructions +1\.00\n")
        checks = self.checks(results["selftest"], 0)
        for name in ("gp0", "gp3", "interrupted", "faulted", "preempted", "migrated", "clean"):
            self.assertEqual(checks[name]["status"], "ok", checks[name])
        costs = json.loads(results["selftest"].stdout)["probe_costs"]
        self.assertEqual(list(costs), ["lfence", "none", "serialize"])
        self.assertGreater(costs["lfence"]["instructions"]["p50"], 0)
        return results

    def test_on_amd_where_reads_are_slow(self):
        results = self.check_known_answers("zen4,trap=3000", {})
        costs = json.loads(results["selftest"].stdout)["probe_costs"]
        self.assertGreater(costs["lfence"]["cycles"]["min"], 3000)

    def test_on_intel_with_doctor(self):
        loads = "--asm 'mov rax, [r14]' -e L1-dcache-loads"
        results = self.check_known_answers(
            "sapphirerapids",
            {
                "compare": f"{BENCH} {loads},instructions --compare 'mov rbx, [r14]; nop'",
                "ready": "rawpmu doctor --json",
                "watchdog": "echo madvise >/sys/kernel/mm/transparent_hugepage/enabled; "
                "rawpmu doctor --json --cpu 0",
                "busy": BUSY,
                "user": "setpriv --reuid 1 --regid 1 --clear-groups /proc/self/fd/3 doctor --json"
                " 3<$BUILD/rawpmu",
                "unloaded": "rmmod rawpmu; rawpmu doctor --json",
                "unsigned": "echo 1 >/sys/module/module/parameters/sig_enforce; "
                "rawpmu doctor --json",
                "insists": f"RAWPMU_BACKEND=module {BENCH} --asm nop",
                "falls back": f"{BENCH} --asm nop",
            },
        )
        differences = json.loads(self.output(results["compare"]))["differences"][1:]
        self.assertEqual([(d["change"], d["detectable"]) for d in differences], [(0, 0), (1, 1)])
        self.assertEqual(self.checks(results["ready"], 0)["firmware"]["status"], "ok")
        always, madvise = self.checks(results["ready"], 0), self.checks(results["watchdog"], 1)
        self.assertIn("echo madvise", always["huge-pages"]["fix"])
        self.assertEqual(madvise["huge-pages"]["status"], "ok")
        for case, check, fix in [
            ("watchdog", "watchdog", "sysctl kernel.nmi_watchdog=0"),
            ("busy", "owner", f"kill {results['busy'].stderr.strip()}"),
            ("user", "device", "usermod -aG rawpmu"),
            ("unloaded", "module", "modprobe rawpmu"),
            ("unsigned", "module", "mokutil --import"),
        ]:
            found = self.checks(results[case], 1)[check]
            self.assertEqual(found["status"], "failed", found)
            self.assertIn(fix, found["fix"])
        self.assertEqual(self.output(results["insists"], 3), "")
        self.assertIn("rawpmu doctor", results["insists"].stderr)
        self.assertIn("module backend passed over", self.output(results["falls back"]))

    def test_every_command_gives_an_events_caveat(self):
        commands = {
            "bench": f"{BENCH} -e r01c2 --asm nop",
            "stat": "rawpmu stat --pin 1 -e r01c2 true 2>&1",
            "plan": "rawpmu plan --json -e r01c2",
            "profile": f"{HIDE_SYMBOLS}; rawpmu profile -e r01c2 -o /run/data true; [ $? = 4 ]",
            "report": "rawpmu record -e r01c2 --cpu 1 --ring 1 $BUILD/tests/programs/writer && "
            "rawpmu report",
        }
        for result in self.in_lab("future", commands).values():
            self.assertIn("r01c2 may need a particular counter", self.output(result))

    def check_broken(self, profile, **more):
        results = self.in_lab(
            profile,
            {"selftest": "rawpmu selftest --json", "open": "taskset -c 1 $BUILD/examples/span"}
            | more,
        )
        checks = self.checks(results["selftest"], 1).values()
        return {check["name"] for check in checks if check["status"] == "failed"}, results

    def test_a_pmu_that_is_stuck_at_zero(self):
        failed, results = self.check_broken("zen3,percent=0")
        self.assertEqual(failed, {f"gp{i}" for i in range(6)})
        self.assertIn("backend time", self.output(results["open"]))

    def test_counters_that_count_too_little_and_selects_that_drop_bits(self):
        failed, results = self.check_broken(
            "skylake,percent=10,faulty=0x10004,ignored=0xff000000",
            dropped="rawpmu stat --pin 1 -e cpu/event=0xc4,cmask=2/ true",
        )
        self.output(results["dropped"], 3)
        self.assertIn("will not keep the value", results["dropped"].stderr)
        self.assertEqual(failed, {"gp2", "fixed0"})
        self.assertIn("backend time", self.output(results["open"]))
