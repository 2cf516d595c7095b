# SPDX-License-Identifier: MIT
"""The interrupts that rawpmu brings to a tickless CPU: a bystander, or the session's own."""

import json
import re

from guest import QUIET_SKYLAKE, QUIET_ZEN4, GuestCase, Machine, on, slow, slow_on

QUIET = (QUIET_SKYLAKE, QUIET_ZEN4)
# Debian's 5.10 has no tickless CPUs.
QUIET_ON_6_1 = Machine("skylake", "6.1", ("--modelled-tsc",))
MOST_FOR_A_BYSTANDER = 10
# Without the watchdog, CPU 0 can be claimed, and perf has no event but the module's. Left on,
# khugepaged interrupts every CPU that has had a page fault, as doctor warns.
PREPARE = """
echo 0 >/proc/sys/kernel/nmi_watchdog
echo never >/sys/kernel/mm/transparent_hugepage/enabled
cp $BUILD/tests/programs/agent $BUILD/tests/programs/interrupts /opt/tested
"""
RELOAD = "rmmod rawpmu && insmod /run/lab/rawpmu.ko"
DOCTOR = "rawpmu doctor --json --cpu 1"
INTERVAL = "/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms"


class Interrupts(GuestCase):
    def run_all(self, commands, before=""):
        results = self.in_guest({"prepare": PREPARE + before} | commands)
        self.output(results["prepare"])
        return {name: self.output(results[name]) for name in commands}

    def counts(self, output):
        found = re.findall(r"^(\w+): (\d+) interrupts$", output, re.MULTILINE)
        self.assertTrue(found, output)
        return {step: int(count) for step, count in found}

    def finding(self, output, name):
        return next(check for check in json.loads(output)["checks"] if check["name"] == name)

    def check_left_alone(self, commands):
        """The module's idle events belong to the task that loads it, which here has ended."""
        outputs = self.run_all(commands, before=RELOAD)
        for name, output in outputs.items():
            for step, count in self.counts(output).items():
                print(f"# {name}, {step}: {count} interrupts")
                self.assertLessEqual(count, MOST_FOR_A_BYSTANDER, f"{name}: {step}")
        return outputs

    @on(*QUIET, QUIET_ON_6_1)
    def test_an_open_and_a_close_leave_a_bystander_alone(self):
        backends = ("module", "perf", "time")
        outputs = self.check_left_alone(
            {name: f"RAWPMU_BACKEND={name} interrupts session" for name in backends}
        )
        for name in backends:
            self.assertIn(f"backend: {name}\n", outputs[name])
            self.assertEqual(list(self.counts(outputs[name])), ["open", "close"])

    @on(*QUIET)
    def test_stat_leaves_a_bystander_alone(self):
        software = "-e cs,migrations,faults,minor-faults,major-faults,task-clock,cpu-clock,cycles"
        outputs = self.check_left_alone(
            {
                "module": "interrupts run rawpmu stat --pin 0 true 2>&1",
                "perf": f"interrupts run rawpmu stat {software} true 2>&1",
            }
        )
        for backend, output in outputs.items():
            self.assertIn(f"{backend} backend", output)

    @on(*QUIET)
    def test_selftest_leaves_a_bystander_alone(self):
        self.check_left_alone({"module": "interrupts run rawpmu selftest --cpu 0"})

    @slow
    @on(*QUIET)
    def test_selftest_on_perf_leaves_a_bystander_alone(self):
        self.check_left_alone(
            {"perf": "RAWPMU_BACKEND=perf interrupts run rawpmu selftest --cpu 0"}
        )

    @on(QUIET_SKYLAKE)
    def test_a_module_that_keeps_no_hooks_does_not_and_doctor_says_so(self):
        outputs = self.run_all(
            {
                "kept": DOCTOR,
                "reload": f"{RELOAD} keep_hooks=0",
                "not kept": DOCTOR,
                "session": "RAWPMU_BACKEND=module interrupts session",
            }
        )
        self.assertEqual(self.finding(outputs["kept"], "hooks")["status"], "ok")
        self.assertEqual(self.finding(outputs["not kept"], "hooks")["status"], "warning")
        print(f"# keep_hooks=0: {self.counts(outputs['session'])}")
        self.assertGreater(min(self.counts(outputs["session"]).values()), MOST_FOR_A_BYSTANDER)

    def check_quiet(self, output):
        self.assertIn("backend: module\n", output)
        self.assertNotIn("will interrupt", output)
        self.assertEqual(self.counts(output), {"own": 0})

    def check_foretold(self, output, culprit):
        note = re.search(rf"a perf event of {culprit} .* interrupt CPU 1 every (\d+) ms", output)
        self.assertTrue(note, output)
        self.assertEqual(output.count("will interrupt"), 1, output)
        self.assertAlmostEqual(self.counts(output)["own"] * int(note[1]), 1000, delta=100)

    @on(*QUIET, QUIET_ON_6_1)
    def test_a_sessions_own_cpu_is_quiet_or_the_open_says_why(self):
        outputs = self.run_all(
            {
                "alone": "interrupts own",
                "doctor": DOCTOR,
                "cpu": "agent cpu interrupts own",
                "task": "agent task interrupts own",
                "task, on perf": "RAWPMU_BACKEND=perf agent task interrupts own",
                "on another CPU": "agent cpu interrupts session",
            }
        )
        self.check_quiet(outputs["alone"])
        self.assertEqual(self.finding(outputs["doctor"], "multiplexing")["status"], "ok")
        self.check_foretold(outputs["cpu"], "the whole CPU")
        self.check_foretold(outputs["task"], "this thread")
        self.assertIn("RAWPMU_BACKEND=perf", outputs["task"])
        self.assertEqual(self.counts(outputs["task, on perf"]), {"own": 0})
        self.assertNotIn("will interrupt", outputs["on another CPU"])

    @slow_on(QUIET_ZEN4)
    @on(*QUIET)
    def test_doctors_cure_stops_perfs_timer(self):
        before = self.run_all({"doctor": f"agent cpu {DOCTOR}", "interval": f"cat {INTERVAL}"})
        finding = self.finding(before["doctor"], "multiplexing")
        self.assertEqual(finding["status"], "warning")
        cure = re.search(r"echo .*", finding["fix"])[0]
        outputs = self.run_all(
            {
                "cure": cure.replace("sudo ", ""),
                "doctor": f"agent cpu {DOCTOR}",
                "session": "agent cpu interrupts own",
                "restore": f"echo {before['interval'].strip()} >{INTERVAL}",
            }
        )
        self.assertEqual(self.finding(outputs["doctor"], "multiplexing")["status"], "ok")
        self.check_quiet(outputs["session"])
