# SPDX-License-Identifier: MIT
"""The lab fails a run for each kind of misuse, and passes on a command's own result."""

import collections

from guest import LAB, QUIET_SKYLAKE, SKYLAKE, TWO_SOCKETS, GuestCase, on, slow
from support import run

# The flags after a comparison of equals, without and with an instruction that the model emulates.
FLAGS = r"""
#include <stdio.h>
#define FLAGS_AFTER(instruction) ({ unsigned long flags; \
    asm volatile("pushf; popf; mov $0x81, %%eax; cmp $0x81, %%eax;" instruction "; pushf; pop %0" \
                 : "=r"(flags) : : "rax", "rdx", "cc"); flags; })
int main(void) { printf("%#lx %#lx\n", FLAGS_AFTER("nop"), FLAGS_AFTER("rdtsc")); }
"""

# Loads from each line of 16 MiB, or with an argument stores to it.
STREAM = r"""
static volatile char bytes[16 << 20];
int main(int argc, char **argv) {
    for (long i = 0; i < sizeof(bytes); i += 64) if (argc > 1) bytes[i] = 1; else bytes[i];
}
"""
LINES = (16 << 20) // 64


def wrmsr(msr, value):
    octal = "".join(f"\\{byte:03o}" for byte in value.to_bytes(8, "little"))
    return f"printf '{octal}' | dd of=/dev/cpu/1/msr bs=8 seek={msr} oflag=seek_bytes 2>/dev/null"


class Lab(GuestCase):
    def lab(self, cpu, script):
        return run(LAB, "--cpu", cpu, "sh", "-c", script, cwd=self.scratch)

    @on(SKYLAKE)
    def test_a_script_leaves_nothing_for_the_next(self):
        dirty = """touch /run/left /dev/shm/left; mount -t tmpfs left /mnt; sleep 1000 &
        rmmod rawpmu; echo 0 >/proc/sys/kernel/nmi_watchdog"""
        look = """ls /run/left /dev/shm/left /dev/rawpmu; grep left /proc/mounts
        grep -x sleep /proc/*/comm; cat /proc/sys/kernel/nmi_watchdog"""
        self.output(self.shell(dirty))
        self.assertEqual(self.shell(look).stdout, "/dev/rawpmu\n1\n")

    @on(SKYLAKE)
    def test_perf_starts_the_hosts_programs(self):
        started = self.shell("perf stat -e instructions readlink /proc/self/exe")
        self.assertEqual(self.output(started), self.shell("readlink /proc/self/exe").stdout)

    @on(QUIET_SKYLAKE)
    def test_an_emulated_instruction_keeps_the_flags(self):
        self.succeed("gcc", "-O2", self.file("flags.c", FLAGS), "-o", self.scratch / "flags")
        self.assertEqual(self.output(self.shell("./flags")), "0x246 0x246\n")

    @slow
    @on(SKYLAKE)
    def test_a_fault_fails_its_own_script_and_no_other(self):
        with self.assertRaisesRegex(AssertionError, "counter 1 was left running"):
            self.shell(wrmsr(0x187, 0x4100C0))
        self.assertEqual(self.output(self.shell("echo well")), "well\n")

    def uncore_counts(self, command):
        """{(owning CPU, event): each PMU's count}, in streams, or for a clock in GHz."""
        events = "umc_cas_cmd.rd,umc_cas_cmd.wr,umc_cas_cmd.all,umc_mem_clk,l3_lookup_state.l3_miss"
        done = self.shell(f"perf stat -a -A -x, -e {events} -o /dev/stdout {command}")
        counts = collections.defaultdict(list)
        for row in self.output(done).splitlines():
            if row.startswith("CPU"):
                owner, count, _, event, ns, *_ = row.split(",")
                event = event.split("/")[1]
                counts[owner, event].append(int(count) / (int(ns) if "clk" in event else LINES))
        return counts

    @on(TWO_SOCKETS)
    def test_perf_sees_a_stream_in_its_own_sockets_uncore(self):
        source = self.file("stream.c", STREAM)
        self.succeed("gcc", "-O2", "-static", source, "-o", self.scratch / "stream")
        for cpu, owner, other, stores in ((3, "CPU2", "CPU0", 1), (1, "CPU0", "CPU2", 0)):
            counts = self.uncore_counts(f"taskset -c {cpu} ./stream {'store' * stores}")
            wanted = {
                "umc_cas_cmd.rd": [0.5] * 2,
                "umc_cas_cmd.wr": [stores / 2] * 2,
                "umc_cas_cmd.all": [(1 + stores) / 2] * 2,
                "l3_lookup_state.l3_miss": [1],
            }
            # perf and taskset have misses of their own.
            for event, shares in wanted.items():
                self.assertEqual([round(x, 1) for x in counts[owner, event]], shares, event)
                self.assertEqual({round(x, 1) for x in counts[other, event]}, {0}, event)
            self.assertEqual([round(x, 1) for x in counts[owner, "umc_mem_clk"]], [2.4] * 2)

    @on(TWO_SOCKETS)
    def test_an_isolated_cpu_owns_the_second_sockets_pmus(self):
        masks = "cd /sys/devices; cat system/cpu/isolated amd_l3/cpumask amd_umc_*/cpumask"
        self.assertEqual(self.output(self.shell(masks)).split(), ["2", "0,2", "0", "0", "2", "2"])

    @on(TWO_SOCKETS, last=True)
    def test_an_uncore_counter_must_not_be_left_running(self):
        with self.assertRaisesRegex(AssertionError, "uncore counter 22 was left running"):
            self.shell(wrmsr(0xC0010800, 0x8000000A))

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
