# SPDX-License-Identifier: MIT
"""record --function follows threads, children, daemons and libraries that are opened later."""

import os
import subprocess

from hooked import CALLS, MISSING, Books, Hooked, numbered, told

PLUGIN = ["plugin_plain@libplugin.so", "plugin_indirect@libplugin.so"]
# For each opening: one from its constructor, two from the program and one from its destructor.
PLUGIN_CALLS = 4


class Threads(Hooked):
    def test_each_has_its_own_stream_and_numbers(self):
        self.check({"work": 27}, CALLS, "live_threads", 8)
        self.assertEqual(self.tags_by("tid"), [numbered(3)] * 9)

    def test_the_rings_of_ended_threads_are_unmapped(self):
        grown = told(self.check({"work": 120}, CALLS, "short_threads", 40))
        self.assertLessEqual(grown["shared_kib"], 256)

    def test_first_calls_in_a_destructor_and_at_exit(self):
        self.check({"work": 4}, CALLS, "first_calls_at_the_end", 3)


class Children(Hooked):
    def test_forks_with_and_without_libcs_handlers(self):
        self.check({"work": 43}, CALLS, "forks", 10)
        self.assertEqual(self.tags_by("pid"), [numbered(11), numbered(12), numbered(20)])

    def test_a_fork_inside_a_hooked_call(self):
        # The call returns twice, and is the parent's pass.
        self.check({"forking": 1, "work": 6}, CALLS, "fork_inside", 5)
        self.assertEqual(self.tags_by("pid", "--region", "work"), [[1], numbered(5)])

    def test_forks_while_other_threads_make_first_calls(self):
        self.check({"work": 24}, CALLS, "forks_among_first_calls", 8)

    def test_posix_spawn_and_system(self):
        self.check({"work": 112}, CALLS, "spawns")
        self.assertEqual(self.tags_by("pid"), [numbered(2), numbered(10), numbered(100)])

    def test_a_first_call_after_vfork_is_counted_as_missing(self):
        done = self.check({"work": 1}, CALLS, "first_call_after_vfork", 17, loss_unknown=True)
        self.assert_missing(17, done)

    def test_a_seccomp_filter_is_not_tripped(self):
        for mode, passes in ("sandbox", 1), ("sandbox_after_a_call", 2):
            with self.subTest(mode):
                done = self.check({"work": passes}, CALLS, mode, 17, loss_unknown=True)
                self.assert_missing(17, done)

    def test_a_daemon_is_followed_to_its_end(self):
        os.mkfifo(self.scratch / "go")
        command = self.recorder(["work", PLUGIN[0]], CALLS, "daemonize", 50, options=["--ring", 1])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        recorder = self.start(*command, cwd=self.scratch, text=True, **pipes)
        # With a writer there, the daemon's open does not wait, and closing it ends the daemon.
        with open(self.scratch / "go", "r+b", buffering=0) as go:
            # By this time, record would have given up on a process that was not hooked.
            self.assertTrue(any("a hooked process goes on" in line for line in recorder.stderr))
            go.write(b"!")
            printed, said = recorder.communicate()
        self.assertEqual((recorder.returncode, printed), (0, "done\n"), said)
        self.assertTrue((self.scratch / "finished").exists())
        self.assertNotIn(MISSING, said)
        self.assertEqual(self.books(), {"work": Books(101), "plugin_plain": Books(PLUGIN_CALLS)})


class Libraries(Hooked):
    def test_each_opening_is_hooked_before_its_constructors(self):
        self.check(dict.fromkeys(PLUGIN, 3 * PLUGIN_CALLS), CALLS, "plugins", 3)

    def test_a_thread_that_has_its_session_already(self):
        expected = dict.fromkeys(PLUGIN, 2 * PLUGIN_CALLS) | {"work": 1}
        self.check(expected, CALLS, "plugins_after_a_call", 2)
