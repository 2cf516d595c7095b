# SPDX-License-Identifier: MIT
"""The lab fails a run for each kind of misuse, and passes on a command's own result."""

from support import ROOT, Case, run


def wrmsr(msr, value):
    octal = "".join(f"\\{byte:03o}" for byte in value.to_bytes(8, "little"))
    return f"printf '{octal}' | dd of=/dev/cpu/1/msr bs=8 seek={msr} oflag=seek_bytes 2>/dev/null"


class Strictness(Case):
    def lab(self, cpu, script):
        return run(ROOT / "tests/lab/run", "--cpu", cpu, "sh", "-c", script, cwd=self.scratch)

    def test_output_status_and_files_come_back(self):
        done = self.lab("none", "echo out; echo err >&2; id -u >made; exit 7")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (7, "out\n", "err\n"))
        self.assertEqual((self.scratch / "made").read_text(), "0\n")

    def test_each_misuse_is_reported(self):
        source = 'int main(void) { asm("rdpmc" : : "c"(9)); }'
        self.succeed("gcc", self.file("bad.c", source), "-o", self.scratch / "bad")
        faults = {
            "sets reserved bits": wrmsr(0x186, 1 << 60),
            "MSR 0x18e, which this CPU lacks": wrmsr(0x18E, 0),
            "counter 5 cannot count event": wrmsr(0x18B, 0x4101D1),
            "counter 1 was left running": wrmsr(0x187, 0x4100C0),
            "rdpmc of index 0x9": "echo 2 >/sys/devices/cpu/rdpmc; ./bad",
            "kernel: a warning": "echo '<4>a warning' >/dev/kmsg",
        }
        done = self.lab("sapphirerapids", "; ".join(faults.values()))
        self.assertEqual(done.returncode, 125)
        for report in faults:
            self.assertIn(report, done.stderr)

    def test_a_crash_shows_the_first_fault(self):
        noise = "for i in $(seq 200); do echo '<0>an effect' >/dev/kmsg; done"
        crash = "echo c >/proc/sysrq-trigger"
        done = self.lab("none", f"echo '<0>BUG: the cause' >/dev/kmsg; {noise}; {crash}")
        self.assertEqual(done.returncode, 125)
        self.assertIn("BUG: the cause", done.stderr)
        self.assertIn("the guest stopped before the command had finished", done.stderr)
