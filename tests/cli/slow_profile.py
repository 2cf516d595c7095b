# SPDX-License-Identifier: MIT
"""profile on what this host's perf records, beside what perf itself makes of the same file."""

import collections
import json
import os
import shutil
import subprocess
import unittest

from samples import WithPerf
from support import RAWPMU, shares

FRAMES = """
#include <string.h>
char text[1 << 20];
void leaf(void) { for (int i = 0; i < 4000; i++) memset(text, i, sizeof(text)); }
void mid(void) { leaf(); }
int main(void) { mid(); }
"""
ASSEMBLY = """
.globl main
main: push %rbx; mov $10000000, %ebx
1: lea text(%rip), %rdi; call strlen@PLT; call untyped; dec %ebx; jnz 1b
pop %rbx; xor %eax, %eax; ret
untyped: mov $10, %ecx
inner: dec %ecx; jnz inner; ret
.data
text: .asciz "a"
.section .note.GNU-stack, "", @progbits
"""
TEMPLATES = """#include <map>
#include <string>
template <class T> __attribute__((noinline)) void fill(std::map<T, std::map<std::string, T>> &m) {
    for (long i = 0; i < 1000000; i++) m[i * 7919 % 50021];
}
int main() {
    std::map<long, std::map<std::string, long>> a; fill(a);
    std::map<int, std::map<std::string, int>> b; fill(b);
}
"""
RUST = """struct Book<T>(T);
trait Step { fn step(&self); }
impl<T> Step for Book<T> {
    #[inline(never)] fn step(&self) { for i in 0..300_000_000u64 { std::hint::black_box(i); } }
}
fn main() { Book(1u8).step(); }
"""
LEADERLESS = """
#include <pthread.h>
#include <stdio.h>
pthread_t first;
void *spin(void *unused) { pthread_join(first, 0); puts("alone"); fflush(stdout); for (;;); }
pthread_t other;
int main(void) { first = pthread_self(); pthread_create(&other, 0, spin, 0); pthread_exit(0); }
"""
# Ends once the process $0 has run for another third of a second.
WHILE_IT_RUNS = """ticks() { cut -d' ' -f14 /proc/$0/stat; }
end=$(($(ticks) + 33)); while [ "$(ticks)" -lt $end ]; do sleep 0.05; done"""
SCRIPT = "function hot(s) { for (let i = 0; i < 1e6; i++) s = s * 31 + i | 0; return s }\n"
SCRIPT += "for (let i = 0; i < 300; i++) hot(i)"


class BesidePerf(WithPerf):
    def setUp(self):
        super().setUp()
        os.environ["PERF_BUILDID_DIR"] = str(self.scratch / "cache")
        self.addCleanup(os.environ.pop, "PERF_BUILDID_DIR")

    def build(self, name, source, *compiler):
        self.succeed(*compiler, "-g", self.file(name, source), "-o", self.scratch / "program")

    def record(self, *options, command=("./program",)):
        events = () if "-e" in options else ("-e", "cpu-clock:u")
        perf = [
            "perf",
            "--buildid-dir",
            self.scratch / "cache",
            "record",
            "--no-bpf-event",
            "-o",
            "perf.data",
            *events,
            *options,
            "--",
            *command,
        ]
        done = subprocess.run(perf, cwd=self.scratch, capture_output=True, check=True)
        return done.stdout

    def read(self, *options):
        return self.json("profile", "-i", "perf.data", *options, cwd=self.scratch)

    def check_against_perf(self):
        """Every sample is there, and those in the program have perf's names."""
        ours, theirs, report = collections.Counter(), collections.Counter(), self.read()
        for row in report["functions"]:
            name = row["function"] if row["binary"].endswith("/program") else "elsewhere"
            ours[name] += sum(event["samples"] for event in row["events"])
        script = self.succeed("perf", "script", "-G", "-F", "ip,sym,dso", cwd=self.scratch)
        for line in script.splitlines():
            name, binary = line.split(maxsplit=1)[1].rsplit(" (", 1)
            name = "strlen@plt" if name == "_init" else name  # perf 6.1 lets _init cover the PLT.
            theirs[name if binary.endswith("/program)") else "elsewhere"] += 1
        self.assertEqual(ours, theirs)
        return report

    def test_each_form_of_file(self):
        self.build("program.s", ASSEMBLY, "gcc")
        group = ["-e", "{cpu-clock:u,task-clock:u}:S"]
        for options in [["-z"], ["--per-thread"], group, ["--threads", "-z"]]:
            with self.subTest(options):
                self.record(*options)
                self.assertIn("inner", shares(self.check_against_perf()))
                (self.scratch / "perf.data").rename(self.scratch / f"done{options[0]}")

    def test_a_stream(self):
        self.build("program.s", ASSEMBLY, "gcc", "-no-pie")
        stream = self.record("-o", "-")
        self.file("perf.data", stream)
        piped = subprocess.check_output([RAWPMU, "profile", "--json", "-i", "-"], input=stream)
        self.assertEqual(shares(json.loads(piped)), shares(self.check_against_perf()))

    def test_dwarf_stacks_pass_through_libc(self):
        self.build("program.c", FRAMES, "gcc", "-fomit-frame-pointer")
        self.record("--call-graph", "dwarf", "-F", "999")
        for source in ["-i", "perf.data"], ["--call-graph", "dwarf,4096", "-F999", "./program"]:
            stacks = self.profile("--folded", "-", *source).stdout.splitlines()
            self.assertIn("main;mid;leaf;", max(stacks, key=lambda line: int(line.split()[-1])))

    def test_a_deleted_program_is_found_in_the_cache(self):
        self.build("program.s", ASSEMBLY, "gcc")
        self.record()
        (self.scratch / "program").unlink()
        self.assertIn("inner", shares(self.read()))

    def test_templates_are_short_and_apart_and_have_their_own_lines(self):
        self.build("program.cpp", TEMPLATES, "g++", "-O2")
        self.record()
        report = self.read("--html", "page.html")
        first, second = report["functions"][:2]
        self.assertEqual(
            {first["short_name"], second["short_name"]},
            {f"fill<{t}>(std::map<...>&)" for t in ("int", "long")},
        )
        self.assertIn("std::allocator", first["function"])
        self.assertRegex((self.scratch / "page.html").read_text(), "title=.*std::allocator.*>fill")
        self.assertIn("/include/c++/", report["lines"][0]["file"])
        own = report["own_lines"][0]
        self.assertEqual((own["file"], own["line"]), (str(self.scratch / "program.cpp"), 4))
        self.assertRegex(self.profile("-i", "perf.data").stdout, r"own line.*\n.*program.cpp:4 ")

    def test_rust_in_both_schemes(self):
        for flags, argument in [([], "(T|u8)"), (["-Csymbol-mangling-version=v0"], "u8")]:
            self.build("program.rs", RUST, "rustc", "-O", *flags)
            self.record()
            report = self.read()
            name = f"^<program::Book<{argument}> as program::Step>::step$"
            self.assertRegex(report["functions"][0]["function"], name)
            self.assertEqual(report["own_lines"][0]["line"], 4)

    @unittest.skipUnless(shutil.which("node"), "node is not installed")
    def test_a_jitdump(self):
        self.record("-k", "1", command=["node", "--perf-prof", self.file("hot.js", SCRIPT)])
        self.assertIn("hot", self.read()["functions"][0]["function"])

    def test_a_process_whose_main_thread_has_exited_for_as_long_as_a_command(self):
        self.build("program.c", LEADERLESS, "gcc", "-pthread")
        process = self.start("./program")
        process.stdout.readline()
        done = self.profile("--json", "-p", process.pid, "sh", "-c", WHILE_IT_RUNS, process.pid)
        self.assertEqual(shares(json.loads(self.output(done))), {"spin": 1})
        self.assertEqual(shares(self.read()), {"spin": 1})
        self.assertIsNone(process.poll())
