# SPDX-License-Identifier: MIT
"""What stat, bench, doctor and selftest do on any host, with or without a PMU."""

import json
import os
import shutil
import signal
import subprocess

from support import BUILD, RAWPMU, Case, run

SPIN = BUILD / "tests/programs/spin"
# The timeout is in elapsed time, so a busy host could reach the default.
BENCH = ["bench", "--timeout=600"]


class Stat(Case):
    def stat(self, *arguments):
        report = self.scratch / "report"
        self.rawpmu("stat", "--json", "-o", report, *arguments)
        return json.loads(report.read_text())

    def test_software_events_work_and_unknown_counts_are_not_zero(self):
        report = self.stat(SPIN, 100)
        counters = {counter["event"]: counter for counter in report["groups"][0]["counters"]}
        if counters["page-faults"]["reason"]:
            self.skipTest("perf_event_open is not allowed here")
        self.assertGreater(counters["task-clock"]["value"], 1e6)
        self.assertGreater(counters["page-faults"]["value"], 10)
        if counters["instructions"]["reason"]:
            self.assertIsNone(counters["instructions"]["value"])
            self.assertEqual(sum("no PMU" in note for note in report["notes"]), 1)
        else:
            self.assertGreater(counters["instructions"]["value"], 99e6)

    def test_the_report_goes_to_stderr_and_the_status_is_the_commands(self):
        done = run(RAWPMU, "stat", "sh", "-c", "echo out; exit 7")
        self.assertEqual((done.returncode, done.stdout), (7, "out\n"))
        self.assertIn("seconds time elapsed", done.stderr)
        killed = run(RAWPMU, "stat", "sh", "-c", "kill -TERM $$")
        self.assertEqual(killed.returncode, 128 + signal.SIGTERM)
        self.refused(127, "cannot run", "stat", "./no-such-program")

    def test_fields_are_in_perfs_order(self):
        line = run(RAWPMU, "stat", "-x;", "-e", "task-clock", SPIN, 20).stderr.splitlines()[0]
        self.assertRegex(line, r"^\d+\.\d\d;msec;task-clock;\d+;100\.00;[\d.]+;CPUs utilized$")

    def test_a_sleeper_is_not_cpu_bound(self):
        """That a short run gets no hint is in tests/unit/count.c, which can fix a run's length."""
        self.assertEqual(self.stat("sleep", "0.3")["hint"], "not CPU-bound")

    def test_a_loop_that_shares_its_cpu_was_waiting(self):
        """More load can only make it wait for longer."""
        pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
        for _ in range(3):
            rival = self.enterContext(subprocess.Popen([*pin, SPIN, "10000000"]))
            self.addCleanup(rival.kill)
        for arguments in (
            [*pin, SPIN, 1500],
            [*pin, "sh", "-c", 'for _ in $(seq 50); do "$0" 30; done', SPIN],
            ["-p", rival.pid, "sleep", "0.4"],
        ):
            self.assertEqual(self.stat(*arguments)["hint"], "waiting for a CPU", arguments)

    def test_compare(self):
        ratios = self.stat("--compare", f"{SPIN} 20", f"{SPIN} 400")["ratios"]
        clock = next(row for row in ratios if row["name"] == "task-clock")
        self.assertTrue(clock["ratio"] > 2 and clock["low"] < clock["ratio"] < clock["high"], clock)
        self.refused(1, "nothing to compare", "stat", "--compare", "true", "false")

    def test_bad_usage(self):
        for reason, *arguments in [
            ("a command is missing", "-r", "2"),
            ("did you mean", "-e", "instrucions", "true"),
            ("need -a or -C", "-A", "true"),
            ("list of CPUs", "-C", "1-x", "true"),
            ("offline or does not exist", "-C", "4000", "true"),
            ("from 1 to 3", "--td-level", "4", "true"),
            ("no process", "-p", "2147483647"),
            ("two quoted command lines", "--compare", "true"),
        ]:
            with self.subTest(reason):
                self.refused(2, reason, "stat", *arguments)


class Bench(Case):
    def code(self, *arguments):
        self.rawpmu(*BENCH, "--unroll=1", "--dump-code", self.scratch / "code", *arguments)
        return (self.scratch / "code").read_bytes().hex()

    def test_both_syntaxes_and_files_however_typed(self):
        typed = self.file("typed.s", "\ufeff# square, 100%ok\r\n\r\n  IMUL RAX,\xa0RAX  \r\n")
        for source in ["--asm=imul rax, rax", "--asm=imulq %rax, %rax", f"--file={typed}"]:
            self.assertEqual(self.code(source), "480fafc0")
        self.assertEqual(self.code('--asm=.byte\xa00xb8; .ascii "\\"\xa0x"'), "b822c2a078")

    def test_init_keeps_its_registers_and_flags_and_may_sleep(self):
        """A sleep inside the window would have every run thrown away."""
        init = "mov qword ptr [rdi + 8], 1000; xor esi, esi; mov eax, 35; syscall;"
        names = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"]
        init += "".join(f"mov {name}, {value};" for value, name in enumerate(names))
        init += "movq xmm0, r11; stc"
        check = "jnc 1f; movq r12, xmm0; cmp r12, r11; jne 1f;"
        check += "".join(f"cmp {name}, {value}; jne 1f;" for value, name in enumerate(names))
        self.rawpmu(*BENCH, "--runs=5", "--init", init, "--asm", f"{check} jmp 2f; 1: ud2; 2: stc")

    def test_a_longer_chain_is_slower(self):
        report = self.json(*BENCH, "--asm", "imul rax, rax", "--compare", "imul rax, rax;" * 8)
        self.assertEqual([snippet["bytes"] for snippet in report["snippets"]], [4, 32])
        self.assertTrue(report["differences"][0]["detectable"])
        self.assertGreater(report["differences"][0]["change"], 0)

    def test_a_snippet_may_use_every_register_and_the_scratch_buffer(self):
        registers = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp"]
        registers += [f"r{number}" for number in range(8, 16)]
        self.rawpmu(*BENCH, "--asm", ";".join(f"mov {name}, -1" for name in registers) + ";std")
        self.rawpmu(*BENCH, "--cold", "--init", "mov [r14], r14", "--asm", "mov r14, [r14]")

    def test_align_and_loop_shape_the_run(self):
        """Each snippet stops at a ud2 unless the run is as it expects."""
        first_copy = "test r8, r8; jnz 1f; inc r8; lea rax, [rip]; and eax, 4095"
        placed = ["--asm", f"{first_copy}; cmp eax, 100 + 15; je 1f; ud2; 1:"]
        self.rawpmu(*BENCH, "--align=100", *placed)
        self.refused(2, "SIGILL", *BENCH, "--align=101", *placed)
        bounded = ["--unroll=3", "--asm", "inc r9; cmp r9, 2 * 3 * 7; jbe 1f; ud2; 1:"]
        self.rawpmu(*BENCH, "--loop=7", *bounded)
        self.refused(2, "SIGILL", *BENCH, "--loop=8", *bounded)

    def test_the_assembler_may_wait_but_not_run_for_ever(self):
        """It gets 0.25 s of CPU time. The code is dumped once it ends, before the timed run."""
        path = {"PATH": f"{self.scratch}:{os.environ['PATH']}"}
        code = self.scratch / "code"
        bench = ["bench", "--timeout=0.05", "--unroll=1", "--dump-code", code, "--asm", "nop"]
        self.file("as", f'#!/bin/sh\nsleep 0.6; exec {shutil.which("as")} "$@"\n').chmod(0o755)
        run(RAWPMU, *bench, env=path)
        self.assertEqual(code.read_bytes().hex(), "90")
        self.file("as", "#!/bin/sh\nwhile :; do :; done\n")
        self.refused(2, "in the time allowed", *bench, env=path)

    def test_snippets_that_go_wrong(self):
        for snippet, reason in {
            "nop; ud2": "SIGILL at byte 1 of the snippet",
            "mov rax, [rax]": "a bad access to address 0",
            "hlt": "privileged instruction",
            "div rcx": "division by zero",
            "xor esp, esp": "ruined the stack pointer",
            "xor esp, esp; push rax": "ruined stack pointer",
            "mov eax, 231; syscall": "ended its process",
            "nop\nbogus rax": "--asm, line 2",
            "call printf": "'printf'",
        }.items():
            with self.subTest(snippet):
                self.refused(2, reason, *BENCH, "--asm", snippet)
        self.refused(2, "endless loop", "bench", "--timeout=0.3", "--asm", "1: jmp 1b")
        self.refused(2, "past the limit", "bench", "--unroll=1000000", "--asm", ".skip 4096, 0x90")


class Checks(Case):
    def test_every_finding_that_is_not_good_has_a_fix(self):
        done = run(RAWPMU, "doctor", "--json")
        checks = json.loads(done.stdout)["checks"]
        self.assertEqual(done.returncode, any(check["status"] == "failed" for check in checks))
        self.assertLessEqual({"pmu", "module", "tsc", "turbo"}, {check["name"] for check in checks})
        for check in checks:
            if check["status"] in ("warning", "failed"):
                self.assertTrue(check["fix"], check)

    def test_selftest_does_not_pass_without_counters(self):
        done = run(RAWPMU, "selftest", "--json", env={"RAWPMU_BACKEND": "time"})
        self.assertEqual(done.returncode, 3)
        self.assertIsNone(json.loads(done.stdout)["probe_costs"]["lfence"]["cycles"]["p50"])
