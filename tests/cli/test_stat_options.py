# SPDX-License-Identifier: MIT
"""stat takes the command lines of perf stat. Software events are enough to show that."""

import json
import os
import re
import shutil
import subprocess
import sys

from support import RAWPMU, ROOT, Case, run, uses_lab_root

FAULTS = ["-x,", "-e", "page-faults:u"]
# It touches 1,000 pages before, 2,000 between and 4,000 after the two commands.
STEERED = """
import mmap, os, sys
def touch(pages):
    memory = mmap.mmap(-1, pages * 4096)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    memory[::4096] = bytes(pages)
def say(command):
    os.write(commands, command)
    assert os.read(replies, 5) == b"ack\\n\\0"
commands, replies = os.open(sys.argv[1], os.O_WRONLY), os.open(sys.argv[2], os.O_RDONLY)
touch(1000); say(b"enable\\n\\0"); touch(2000); say(b"disable"); touch(4000)
"""


def refusal(*arguments):
    """(the reason, the command for perf)"""
    done = run(RAWPMU, "stat", *arguments)
    assert done.returncode == 2, done
    reason, _, command = done.stderr.removeprefix("rawpmu stat: ").partition("; use: ")
    return reason, command.rstrip("\n")


class Options(Case):
    def check_every_option(self, listing):
        terms = re.findall(r"^ {4}(?:(-\w),| {3}) (--[\w-]+)( <)?", listing, re.MULTILINE)
        self.assertGreater(len(terms), 45)
        for letter, name, takes_value in terms:
            for typed in filter(None, [letter, name, f"--no-{name[2:]}"]):
                # An option that takes a value swallows the first of these.
                after = ["-h", "--no-such-option"]
                done = run(RAWPMU, "stat", typed, *after)
                if takes_value and typed in (letter, name):
                    self.assertIn("unknown option --no-such-option", done.stderr, typed)
                else:
                    self.assertRegex(done.stdout, "^Usage: ", typed)

    def test_no_option_of_this_hosts_perf_is_unknown(self):
        listing = run("perf", "stat", "-h").stderr if shutil.which("perf") else ""
        if "Usage: perf stat" not in listing:
            self.skipTest("perf is not installed")
        self.check_every_option(listing)

    @uses_lab_root
    def test_no_option_of_the_labs_perf_is_unknown(self):
        self.check_every_option(run(ROOT / "tests/lab/enter", "perf", "stat", "-h").stderr)

    def test_the_manual_lists_what_is_refused(self):
        page = (ROOT / "docs/stat.md").read_text().partition("## What is refused")[2]
        table = page.partition("\n## ")[0]
        rows = [line.split(" | ") for line in table.splitlines() if line.startswith("| `")]
        for examples, reason in rows:
            for example in re.findall(r"`(.*?)`", examples):
                with self.subTest(example):
                    done = run("sh", "-c", f'"$0" stat {example}', RAWPMU)
                    self.assertEqual(done.returncode, 2, done.stderr)
                    self.assertIn("; use: perf stat ", done.stderr)
                    said = re.sub(r"[`|]", "", reason).strip().partition(". ")[0].rstrip(".")
                    self.assertIn(said.lower(), done.stderr.replace("`", "").lower())
        source = (ROOT / "cli/commands/stat/options.c").read_text()
        for name in re.findall(r'OPT_REFUSED\(\S+, "(.*?)"', source):
            self.assertRegex(table, rf"--{name}\b")

    def test_the_command_for_perf_survives_a_shell(self):
        words = ["it's", "", "a b", "$HOME;*", "two\nlines\\'\t", "{a,b}", "é"]
        _, command = refusal("-Tx\t", "--iostat=a b", "printf", *words)
        echoed = self.succeed("bash", "-c", f"perf() {{ printf '%s\\0' \"$@\"; }}; {command}")
        options = ["stat", "-T", "-x", "\t", "--iostat=a b", "--", "printf"]
        self.assertEqual(echoed.split("\0")[:-1], options + words)

    def test_the_command_for_perf_has_only_perfs_options(self):
        for typed, command in {
            "--json --exact -ql2 -T ls": "-j --quiet --td-level 2 -T -- ls",
            "--pin=0 -T ls": "-T -C 0 -- taskset -c 0 ls",
            "-a rec -o x ls": "-a rec -o x ls",
            "-o- -T ls": "--log-fd 1 -T -- ls",
        }.items():
            self.assertEqual(refusal(*typed.split())[1], f"perf stat {command}")
        self.refused(127, "cannot run record", "stat", "--", "record")

    def test_bad_usage(self):
        for reason, typed in {
            "--s could be any of --sync --summary": "--s",
            "did you mean --timeout": "--timeuot 5",
            "--no-pid takes no value": "--no-pid=1",
            "-p takes a whole number": "-p 1,x",
            "there is no thread": "-t 2147483647",
            "needs -p or -t": "--per-thread",
            "a level such as L2": "-a --per-cache=2",
            "choose one of -x, -j": "-jx,",
            "descriptor 99": "--log-fd 99",
            "not a FIFO": "--control fifo:/dev/null",
            "fifo:PATH": "--control 3,4",
        }.items():
            with self.subTest(typed):
                self.refused(2, reason, "stat", *typed.split(), "true")


class Counting(Case):
    def setUp(self):
        super().setUp()
        if not run(RAWPMU, "stat", *FAULTS, "true").stderr[0].isdigit():
            self.skipTest("perf_event_open is not allowed here")

    def lines(self, *arguments, status=0):
        done = run(RAWPMU, "stat", *arguments)
        self.assertEqual(done.returncode, status, done.stderr)
        return [line for line in done.stderr.splitlines() if not line.startswith("# ")]

    def rows(self, *arguments, status=0):
        return [line.split(",") for line in self.lines(*FAULTS, *arguments, status=status)]

    def test_every_way_of_typing(self):
        for typed in (
            "-iSx, -r2 -epage-faults:u",
            "--field-separator=, --repeat 2 --event=page-faults:u --",
            "--field , --rep=2 --ev page-faults:u --no-inh",
            "-x, -r2 -a --no-all-cpus -T --no-trans -ecs --no-event --pfm-events page-faults:u",
            "-x: -x , -r 9 -r 2 -e page-faults:u --no-scale --scale -B --no-big-num --no-affinity",
        ):
            (line,) = self.lines(*typed.split(), "true")
            self.assertRegex(line, r"^\d+,,page-faults:u,[\d.]+%,\d+,100.00,,$")

    def test_abbreviations_of_the_first_version_keep_their_meaning(self):
        (line,) = self.lines("--js", "--interval", "60000", "--de", "true")
        self.assertIn("at_seconds", json.loads(line))

    def test_a_note_is_one_comment_however_long(self):
        done = run(RAWPMU, "stat", "-vx,", "-a", "-p", os.getpid(), "-D-1", "-ddd", "true")
        self.assertIn("# -p and -t override -a and -C\n", done.stderr)
        for line in done.stderr.splitlines():
            self.assertRegex(line, r"^# \S|^<not (counted|supported)>(,[^,]*){6}$")

    def test_control_counts_only_between_enable_and_disable(self):
        fifos = [self.scratch / "commands", self.scratch / "replies"]
        for fifo in fifos:
            os.mkfifo(fifo)
        program = [sys.executable, "-c", STEERED, *fifos]
        (row,) = self.rows("-D", "-1", "--control", "fifo:{},{}".format(*fifos), *program)
        self.assertAlmostEqual(int(row[0]), 2000, delta=100)
        script = 'exec 8<>"$1" 9<>"$2"; shift 2; exec "$@"'
        steered = [RAWPMU, "stat", *FAULTS, "--control=fd:8,9", *program]
        done = run("sh", "-c", script, "sh", *fifos, *steered)
        (whole,) = self.rows(sys.executable, "-c", "import mmap, os, sys")
        self.assertAlmostEqual(int(done.stderr.split(",")[0]) - int(whole[0]), 3000, delta=500)

    def test_a_command_that_ends_in_the_delay_is_not_counted(self):
        self.assertEqual(self.rows("-D", 600000, "true")[0][0], "<not counted>")
        (line,) = self.lines("-j", "-D", 600000, "-e", "cs", "true")
        self.assertIn('"counter-value" : "<not counted>"', line)

    def test_no_inherit_leaves_children_out(self):
        shell = ["sh", "-c", f"{sys.executable} -c 'import json'; true"]
        self.assertLess(int(self.rows("-i", *shell)[0][0]) * 2, int(self.rows(*shell)[0][0]))

    def test_a_timeout_ends_the_command(self):
        self.assertEqual(len(self.rows("--timeout", 20, "sleep", 600)), 1)

    def test_the_summary_adds_the_intervals_up(self):
        script = f"{sys.executable} -c pass; sleep 0.05"
        *intervals, summary = self.rows("-I", 5, "--summary", "sh", "-c", script)
        self.assertEqual(summary[0], "summary")
        self.assertEqual(int(summary[1]), sum(int(row[1]) for row in intervals))
        self.assertEqual(len(self.rows("-I5", "--interval-count=3", "-p", os.getpid())), 3)

    def test_lists_of_processes_and_threads(self):
        cats = [
            self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE)) for _ in range(2)
        ]
        ids = [cats[0].pid, cats[1].pid, cats[0].pid]
        for option in "-p", "-t":
            rows = self.rows("-ecs", "--per-thread", option, ",".join(map(str, ids)), "true")
            self.assertEqual([row[0] for row in rows], [f"cat-{pid}" for pid in ids[:2]] * 2)

    def test_pre_and_post_surround_each_run(self):
        hooks = ["--pre", "echo a", "--post", "echo c"]
        self.assertEqual(self.rawpmu("stat", "-r2", *hooks, "echo", "b").split(), [*"abcabc"])
        self.refused(3, "--pre failed with status 5", "stat", "--pre", "exit 5", "true")
        self.refused(0, "--post failed with status 5", "stat", "--post", "exit 5", "true")

    def test_repeating_for_ever_reports_each_run(self):
        script = 'echo >>"$0"; [ $(wc -l <"$0") -lt 3 ] || { trap "" INT; kill -INT $PPID; }'
        self.assertEqual(len(self.rows("-r0", "sh", "-c", script, self.scratch / "runs")), 3)

    def test_where_the_report_goes(self):
        report = self.scratch / "report"
        for more in [], ["--append"], ["--append"]:
            self.assertEqual(self.rows("-o", report, *more, "true"), [])
        self.assertEqual(len(report.read_text().splitlines()), 3)
        self.assertIn("page-faults", self.rawpmu("stat", *FAULTS, "--log-fd", 1, "true"))
        self.assertEqual(run(RAWPMU, "stat", "-q", "true").stderr, "")

    def test_a_null_run_lists_its_times(self):
        text = "\n".join(self.lines("-nr3", "--table", "true"))
        times = [float(time) for time in re.findall(r"([\d.]+) \([-+]", text)]
        self.assertEqual(len(times), 3)
        self.assertAlmostEqual(sum(times) / 3, float(re.findall(r"([\d.]+) \+-", text)[0]))
        self.assertNotIn("task-clock", text)
