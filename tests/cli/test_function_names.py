# SPDX-License-Identifier: MIT
"""record --function: which function a name means, and what is said when it means none."""

import collections
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, RAWPMU, ROOT, run
from test_record import Live

SOURCES = ROOT / "tests/programs/named"
# Calls the recorder that started it, as a process with no token, and then runs a program.
STRANGER = """
import os, socket, subprocess, sys
def call():
    caller = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    caller.connect("\\0rawpmu.hook." + os.environ["RAWPMU_HOOK"].split()[0])
    return caller
silent = call()
for hello in (b"short", bytes(44), bytes(5000)):
    caller = call()
    caller.send(hello)
    assert caller.recv(1) == b""
subprocess.run(sys.argv[1:], check=True)
"""


def build(*command):
    subprocess.run([str(part) for part in command], cwd=built, check=True)


def setUpModule():
    global built, PLAIN, OPENER, CLASSES, FIRST, SECOND
    folder = tempfile.TemporaryDirectory(dir=BUILD, prefix="scratch-")
    unittest.addModuleCleanup(folder.cleanup)
    built = Path(folder.name)
    PLAIN, OPENER, CLASSES = built / "plain", built / "opener", built / "classes"
    FIRST, SECOND = built / "libfirst.so.1", built / "libsecond.so"
    build("cc", "-O1", "-g", "-shared", "-fPIC", SOURCES / "library.c", "-o", FIRST)
    shutil.copy(FIRST, SECOND)
    sources = SOURCES / "plain.c", SOURCES / "twin.c"
    build("cc", "-O1", "-g", *sources, "-Wl,--no-as-needed", FIRST, SECOND, "-o", PLAIN)
    build("cc", SOURCES / "opener.c", "-ldl", "-o", OPENER)
    build("c++", SOURCES / "classes.cpp", "-Wl,--as-needed", "-o", CLASSES)


def options_for(*names):
    return [word for name in names for word in ("--function", name)]


def address_of(name, path):
    (digits,) = re.findall(rf"^(\w+) \w {re.escape(name)}$", run("nm", path).stdout, re.MULTILINE)
    return int(digits, 16)


class Named(Live):
    def calls(self):
        return dict(collections.Counter(one["region"] for one in self.passes()))

    def expect(self, calls, *command):
        """Hooks the keys of the dictionary, checks their counts, and returns what was said."""
        said = self.record(*options_for(*calls), "--", *command).stderr
        self.assertEqual(self.calls(), calls, said)
        return said

    def ended(self, names, *command):
        """What is said of a command that must be ended before main."""
        done = self.record(*options_for(*names), "--", *command, status=2)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def candidates(self, name, program):
        said = self.ended([name], program)
        self.assertIn("the name is ambiguous", said)
        return [shlex.split(text)[0] for text in re.findall("  --function (.*)", said)]


class Options(Named):
    def test_bad_options(self):
        for reason, *options in (
            ("never patched", "--function", "f", "-p", 1),
            ("never patched", "--function", "f", "--all"),
            ("--tag is for", "--tag", "result", "true"),
            ("--fence is for", "--fence", "none", "true"),
            ("--fence takes", "--function", "f", "--fence", "mfence", "true"),
            ("--tag takes", "--function", "f", "--tag", "arg7", "true"),
            ("--tag takes", "--function", "f", "--tag", "arg1:12", "true"),
            ("one for each", *options_for(*"fgh"), "--tag", "call", "--tag", "arg1", "true"),
            ("only one tag", *options_for(*"ff"), "--tag", "call", "--tag", "arg1", "true"),
            ("NAME@LIBRARY", "--function", " @libc", "true"),
            ("NAME@LIBRARY", "--function", "f@", "true"),
            ("hexadecimal", "--function", "0xg", "true"),
            ("version", "--function", "malloc@@GLIBC_2.2.5", "true"),
            ("at most 32", *options_for(*range(33)), "true"),
        ):
            with self.subTest(options):
                self.refused(2, reason, "record", "-o", self.capture, *options)
        self.refused(2, "never patched", "profile", "--function", "f", "-i", self.capture)

    def test_a_tag_for_each_function(self):
        names = options_for(" negate ", "shared_name", "negate", "dispatched")
        tags = ("--tag", "Result:8", "--tag", "ARG1:32", "--tag", "result:8", "--tag", "call")
        self.record(*names, *tags, "--fence", "none", PLAIN)
        tags = collections.defaultdict(list)
        for one in self.passes():
            tags[one["region"]].append(one["tag"])
        self.assertEqual((tags["negate"], tags["shared_name"]), ([255, 254, 253], [1, 2, 3]))
        self.assertEqual([tag - tags["dispatched"][0] for tag in tags["dispatched"]], [0, 1, 2])

    def test_long_names_stay_distinct(self):
        names = [f"shared_name@{built}/{'./' * 70}{path.name}" for path in (FIRST, SECOND)]
        self.record(*options_for(*names), OPENER, FIRST, SECOND)
        self.assertEqual(self.calls(), {names[0][:124] + "...": 1, names[1][:123] + "...2": 1})


class Programs(Named):
    def test_programs_that_would_not_load_the_hook(self):
        privileged = Path(shutil.copy(PLAIN, self.scratch))
        privileged.chmod(0o4700)
        foreign = self.file("foreign", PLAIN.read_bytes().replace(b"/ld-linux-", b"/ld-musl--", 1))
        narrow = self.file("narrow", b"\x7fELF\x01\x01\x01" + bytes(57))
        for program, reason in (
            (BUILD / "tests/programs/spin", "statically linked"),
            (privileged, "set-user-ID"),
            (foreign, "does not use glibc"),
            (narrow, "32-bit"),
        ):
            self.assertIn(reason, self.ended(["main"], program))

    def test_a_command_that_is_missing_or_never_calls(self):
        said = self.record("--function", "main", self.scratch / "none", status=127).stderr
        self.assertNotIn("hooked", said)
        script = self.file("script", f"#!{BUILD}/tests/programs/spin 1\n")
        script.chmod(0o700)
        said = run(RAWPMU, "record", "-o", self.capture, "--function", "main", script).stderr
        self.assertIn("no process of the command reached the recorder", said)

    def test_the_environment_is_added_to(self):
        show = f'echo "$LD_PRELOAD $ASAN_OPTIONS"; {PLAIN}'
        env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "verify_asan_link_order=0:verbosity=0"}
        options = ("-r", 2, "-o", self.capture, "--function", "negate")
        first, _, second, _ = self.rawpmu(
            "record", *options, "sh", "-c", show, env=env
        ).splitlines()
        self.assertRegex(first, r"^libm.so.6:/\S+-preload.so \S+=0:verify_asan_link_order=0$")
        self.assertEqual(first, second)
        self.assertEqual([one["run"] for one in self.passes()], [0, 0, 0, 1, 1, 1])

    def test_callers_with_no_token_hold_nobody_up(self):
        said = self.expect({"negate": 3}, sys.executable, "-Sc", STRANGER, PLAIN)
        self.assertNotIn("missing", said)


class Lookup(Named):
    def test_symbols_clones_and_addresses(self):
        twin = hex(address_of("twin_calls", PLAIN))
        calls = {"negate": 3, "dispatched": 3, "private_name@first": 3, "sole": 1, twin: 1}
        calls |= {"split.part.0": 1, "book::match": 1, "half_inlined": 1}
        said = self.record(*options_for(*calls), PLAIN).stderr
        calls["private_name"] = calls.pop("private_name@first")
        self.assertEqual(self.calls(), calls)
        self.assertIn("'sole' is hooked as sole.isra.0", said)
        self.assertIn("also made negate.constprop.0 of 'negate'", said)
        self.assertEqual(
            re.findall("'(.*)' is also inlined into (.*),", said), [("half_inlined", "main")]
        )

    def test_the_first_export_is_taken_and_that_is_said_once(self):
        said = self.expect({"shared_name": 6}, "sh", "-c", f"{PLAIN}; {PLAIN}")
        self.assertEqual(said.count("is hooked in libfirst.so.1"), 1)
        self.assertIn("give shared_name@libsecond.so", said)

    def test_ways_to_name_a_library(self):
        for library in (FIRST, "libfirst.so.1", "libfirst.so", "libfirst"):
            self.record("--function", f"shared_name@{library}", PLAIN)
            self.assertEqual(self.calls(), {"shared_name": 3})
        link = self.scratch / "link"
        link.symlink_to(PLAIN)
        self.record("--function", "negate@link", link)
        said = self.record("--function", "shared_name@libfirts", PLAIN, status=2).stderr
        self.assertIn("library or program 'libfirts'; did you mean libfirst?", said)

    def test_cpp_names(self):
        calls = {"Book::Book": 1, "add(int)": 2, "Book :: add(char const *,unsigned  long)": 3}
        calls |= {"market::Book::depth(void)": 4, "depth() const": 5, "operator <<": 6}
        calls |= {"Book::operator()": 7, "market::Book::label": 8, "wrap": 9, "hidden": 10}
        self.expect(calls, CLASSES)
        box = "market::Box<int>"
        calls = {f"market::Box<{box}> market::wrap<{box}>({box})": 9, "label[abi:v2]()": 8}
        self.expect(calls | {"_ZN6market4Book3addEi": 2, "operator()(int)": 7}, CLASSES)

    def test_candidates_can_be_pasted_back(self):
        for name, program, counts in (
            ("add", CLASSES, [2, 3]),
            ("depth", CLASSES, [4, 5]),
            ("helper", PLAIN, [1, 2]),
        ):
            self.record(*options_for(*self.candidates(name, program)), program)
            self.assertEqual(sorted(self.calls().values()), counts)

    def test_a_stripped_program_and_its_debug_file(self):
        stripped, debug = self.scratch / "stripped", self.scratch / "stripped.debug"
        build("objcopy", "--only-keep-debug", PLAIN, debug)
        build("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", PLAIN, stripped)
        self.expect({"negate": 3}, stripped)
        shutil.copy(CLASSES, debug)
        self.assertIn("stripped is stripped", self.ended(["negate"], stripped))
        self.expect({hex(address_of("negate", PLAIN)): 3}, stripped)

    def test_libraries_that_are_opened_later(self):
        said = self.expect({"shared_name": 1}, OPENER, FIRST, SECOND)
        self.assertIn("libsecond.so, which was opened later, also has a 'shared_name'", said)


class Verdicts(Named):
    def test_each_reason_is_given_before_main_and_the_old_capture_stays(self):
        self.capture.write_text("old")
        start = address_of("negate", PLAIN)
        reasons = {
            "negat": "no function 'negat' in plain or its libraries; did you mean negate",
            "total": "in plain that is the name of data",
            "vanished": "'vanished' is only inlined in plain, into main",
            "split": "no function 'split'",
            "split.cold": "unlikely paths of split",
            "negate": "",
            "negate_alias": "it is the same code as 'negate'",
            "private_name": "--function private_name@libsecond.so",
            hex(start + 2): f"starts at {start:#x}",
            hex(address_of("total", PLAIN)): "no code there",
            "_setjmp": "setjmp returns twice",
            "__vfork": "vfork returns twice",
            "clone": "clone returns on another stack",
            "dlsym": "dlsym acts for the library",
        }
        said = self.ended(reasons, PLAIN)
        for reason in reasons.values():
            self.assertIn(reason, said)
        self.assertEqual([path.read_text() for path in self.scratch.iterdir()], ["old"])

    def test_other_parameters_and_a_wrapper_that_only_execs(self):
        said = self.ended(["add(long)", "Book::lable"], "env", CLASSES)
        self.assertRegex(said, r"did you mean .*market::Book::add\(int\)")
        self.assertIn("did you mean Book::label?", said)
        self.assertFalse(self.capture.exists())

    def test_a_script_runs_to_its_end(self):
        for ending, status in (("true", 2), ("exit 7", 7)):
            done = self.record(
                "--function", "negat", "sh", "-c", f"{PLAIN}; {ending}", status=status
            )
            self.assertEqual(done.stdout, "main ran\n")
            self.assertRegex(done.stderr, "never hooked: .* in plain or its .* mean negate")

    def test_a_function_that_is_never_called(self):
        said = self.record("--function", "unused", PLAIN, status=3).stderr
        self.assertIn("'unused' was hooked in plain, but was never called", said)
        self.assertNotIn("made no region", said)

    def test_a_refusal_in_one_process_is_a_loss_in_the_capture(self):
        self.record("--function", "private_name", "sh", "-c", f"{PLAIN}; {OPENER} {FIRST}")
        self.assertEqual(self.calls(), {"private_name": 1})
        done = run(RAWPMU, "report", self.capture)
        self.assertIn("in some processes, 'private_name' is not hooked", done.stdout + done.stderr)

    def test_a_daemon_is_followed_until_record_is_stopped(self):
        options = ("-o", self.capture, *options_for("shared_name", "shared_nam"))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        recorder = self.start(RAWPMU, "record", *options, OPENER, "--daemon", FIRST, **pipes)
        for pipe in (recorder.stdin, recorder.stdout, recorder.stderr):
            self.addCleanup(pipe.close)

        def call_daemon():
            recorder.stdin.write(b"x")
            recorder.stdin.flush()
            self.assertEqual(recorder.stdout.read(1), b"x")

        said = (recorder.stderr.readline() + recorder.stderr.readline()).decode()
        self.assertIn("Ctrl-C stops that", said)
        self.assertIn("still waiting for 'shared_nam'", said)
        call_daemon()
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(), 2)
        self.assertEqual(self.calls(), {"shared_name": 2})
        call_daemon()
