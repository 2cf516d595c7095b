# SPDX-License-Identifier: MIT
"""bench and doctor on the emulated PMU."""

import json

from guest import (
    HIDE_SYMBOLS,
    SAPPHIRE_RAPIDS,
    SKYLAKE,
    ZEN4,
    GuestCase,
    Machine,
    on,
    slow,
    slow_on,
)

BENCH = "rawpmu bench --json --runs 11"
SUITE = "$BUILD/tests/programs/suite --seconds=0 --cpu=1 --benchmark_format=json"
SUITE += " --events=instructions,branches"
BUSY = """
rawpmu stat -C 1 -e cycles sleep 1000 2>/dev/null &
await cpu_1_is_claimed
echo $! >&2; rawpmu doctor --json; status=$?; kill $!; wait; exit $status
"""
SLOW_READS = Machine("zen4,trap=3000")


class Bench(GuestCase):
    def medians(self, result):
        report = json.loads(self.output(result))
        return {cost["name"]: cost["median"] for cost in report["snippets"][0]["costs"]}

    def checks(self, result, status):
        return {check["name"]: check for check in json.loads(self.output(result, status))["checks"]}

    def check_diagnosis(self, result, check, fix):
        found = self.checks(result, 1)[check]
        self.assertEqual(found["status"], "failed", found)
        self.assertIn(fix, found["fix"])

    @slow_on(ZEN4)
    @on(SKYLAKE, ZEN4, SAPPHIRE_RAPIDS, SLOW_READS)
    def test_known_answers(self):
        results = self.in_guest(
            {
                "empty": f"{BENCH} --asm ''",
                "nops": f"{BENCH} --asm '.rept 20; nop; .endr'",
                "perf": f"RAWPMU_BACKEND=perf {BENCH} --asm 'nop; nop'",
                "init": f"{BENCH} --init 'rdtsc; and eax, 255; 1: dec eax; jns 1b' --asm nop"
                " -e instructions",
                "set-up": "taskset -c 1 $BUILD/tests/programs/set_up",
                "rounds": f"{BENCH} --asm 'jmp 1f; 1: nop' -e instructions" + ",branches" * 12,
                "topdown": f"{BENCH} --asm nop --topdown",
                "library": "taskset -c 1 $BUILD/examples/bench",
            }
        )
        for name, instructions in {"empty": 0, "nops": 20, "perf": 2, "rounds": 2}.items():
            self.assertEqual(self.medians(results[name])["instructions"], instructions, name)
        _, after_init = json.loads(results["init"].stdout)["snippets"][0]["costs"]
        self.assertEqual([after_init[key] for key in ("min", "median", "spread")], [1, 1, 0])
        self.assertIn("instructions 1.000 1.000 0.000\n", self.output(results["set-up"]))
        rounds = json.loads(results["rounds"].stdout)
        self.assertEqual((rounds["backend"], rounds["passes"] > 1), ("module", True))
        self.assertEqual([cost["median"] for cost in rounds["snippets"][0]["costs"][2:]], [1] * 12)
        shares = json.loads(self.output(results["topdown"]))["snippets"][0]["metrics"]
        self.assertAlmostEqual(sum(share["value"] for share in shares), 1, delta=0.02)
        self.assertRegex(self.output(results["library"]), r"instructions +1\.00\n")

    def check_suite(self, result, count):
        report = json.loads(self.output(result))
        self.assertIn("the CPU is emulated", str(report["context"]["notes"]))
        self.assertEqual(len(report["benchmarks"]), count)
        for row in report["benchmarks"]:
            empty = row["name"].startswith("nothing")
            self.assertEqual((row["instructions"], row["branches"]), (0 if empty else 3, 0), row)
            self.assertEqual("optimised away" in str(row["caveats"]), empty, row)
        return report["benchmarks"]

    @slow_on(ZEN4)
    @on(SKYLAKE, ZEN4)
    def test_a_suite_counts_only_the_body(self):
        rows = self.check_suite(self.shell(f"{SUITE} --benchmark_filter='three|nothing'"), 6)
        repeated = [row["name"] for row in rows if row["copies"] > 1]
        self.assertEqual(repeated, ["three/repeated", "three/shared/1", "nothing"])
        self.assertEqual({row["backend"] for row in rows}, {"module"})

    @slow
    @on(SKYLAKE)
    def test_a_suite_when_cold_on_perf_and_disturbed(self):
        results = self.in_guest(
            {
                "cold": f"{SUITE} --cold --benchmark_filter='three/(repeated|fresh/1)'",
                "perf": f"RAWPMU_BACKEND=perf {SUITE} --benchmark_filter='three|nothing'",
                "rounds": f"{SUITE}{',branches' * 12} --benchmark_filter=three/after",
                "init": f"{BENCH} --cold --init 'rdtsc; and eax, 4095; 1: dec eax; jns 1b'"
                " --asm nop -e instructions",
                "sleeps": f"{SUITE} --benchmark_filter='throws|sleeps'",
            }
        )
        for name, count in {"cold": 2, "perf": 6, "rounds": 1}.items():
            self.check_suite(results[name], count)
        self.assertEqual(self.medians(results["init"])["instructions"], 1)
        body, set_up = json.loads(self.output(results["sleeps"], 3))["benchmarks"]
        self.assertIn("such runs were kept", str(body["caveats"]))
        self.assertEqual((set_up["backend"], set_up["instructions"]), ("module", 3))
        self.assertNotIn("such runs were kept", str(set_up["caveats"]))

    @slow
    @on(SKYLAKE, SAPPHIRE_RAPIDS)
    def test_comparing_two_snippets(self):
        loads = "--asm 'mov rax, [r14]' -e L1-dcache-loads,instructions"
        result = self.shell(f"{BENCH} {loads} --compare 'mov rbx, [r14]; nop'")
        differences = json.loads(self.output(result))["differences"][1:]
        self.assertEqual([(d["change"], d["detectable"]) for d in differences], [(0, 0), (1, 1)])

    @slow
    @on(SKYLAKE, SAPPHIRE_RAPIDS)
    def test_doctor_names_each_obstacle(self):
        results = self.in_guest(
            {
                "ready": "rawpmu doctor --json",
                "watchdog": "echo madvise >/sys/kernel/mm/transparent_hugepage/enabled; "
                "rawpmu doctor --json --cpu 0",
                "busy": BUSY,
                "user": "setpriv --reuid 1 --regid 1 --clear-groups rawpmu doctor --json",
                "unloaded": "rmmod rawpmu; rawpmu doctor --json",
            }
        )
        always, madvise = self.checks(results["ready"], 0), self.checks(results["watchdog"], 1)
        self.assertEqual(always["firmware"]["status"], "ok")
        self.assertIn("echo madvise", always["huge-pages"]["fix"])
        self.assertEqual(madvise["huge-pages"]["status"], "ok")
        for case, check, fix in [
            ("watchdog", "watchdog", "sysctl kernel.nmi_watchdog=0"),
            ("busy", "owner", f"kill {results['busy'].stderr.strip()}"),
            ("user", "device", "usermod -aG rawpmu"),
            ("unloaded", "module", "modprobe rawpmu"),
        ]:
            self.check_diagnosis(results[case], check, fix)

    # The kernel cannot be told to stop enforcing signatures.
    @on(SKYLAKE, SAPPHIRE_RAPIDS, last=True)
    def test_a_kernel_that_refuses_unsigned_modules(self):
        results = self.in_guest(
            {
                "unsigned": "rmmod rawpmu; echo 1 >/sys/module/module/parameters/sig_enforce; "
                "rawpmu doctor --json",
                "insists": f"RAWPMU_BACKEND=module {BENCH} --asm nop",
                "falls back": f"{BENCH} --asm nop",
            }
        )
        self.check_diagnosis(results["unsigned"], "module", "mokutil --import")
        self.assertEqual(self.output(results["insists"], 3), "")
        self.assertIn("rawpmu doctor", results["insists"].stderr)
        self.assertIn("module backend passed over", self.output(results["falls back"]))

    @on(Machine("future"))
    def test_every_command_gives_an_events_caveat(self):
        commands = {
            "bench": f"{BENCH} -e r01c2 --asm nop",
            "stat": "rawpmu stat --pin 1 -e r01c2 true 2>&1",
            "plan": "rawpmu plan --json -e r01c2",
            "profile": f"{HIDE_SYMBOLS}; rawpmu profile -e r01c2 -o /run/data true; [ $? = 4 ]",
            "report": "rawpmu record -e r01c2 --cpu 1 --ring 1 $BUILD/tests/programs/writer && "
            "rawpmu report",
        }
        for result in self.in_guest(commands).values():
            self.assertIn("r01c2 may need a particular counter", self.output(result))
