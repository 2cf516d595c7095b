# SPDX-License-Identifier: MIT
"""record --function leaves each kind of call unharmed, and accounts for every one."""

import signal
import subprocess
from pathlib import Path

from hooked import (
    CALLS,
    FIXED_CALLS,
    MOST_DEPTH,
    PROGRAMS,
    UNWINDING,
    Books,
    Hooked,
    numbered,
    told,
)
from support import RAWPMU, run

LIBC = [
    "malloc",
    "free",
    "memcpy",
    "strlen",
    "mmap",
    "open",
    "close",
    "pthread_mutex_lock",
    "getpid",
]
NESTING = "include the hook's own work"


class Arguments(Hooked):
    def need(self, feature):
        if feature not in Path("/proc/cpuinfo").read_text().split():
            self.skipTest(f"this CPU has no {feature}")

    def test_every_register_survives_with_each_fence(self):
        self.need("xsave")
        for fence in "lfence", "none", "serialize":
            with self.subTest(fence):
                options = ["--fence", fence]
                self.check({"exchange_registers": 3}, CALLS, "registers", 3, options=options)
                (region,) = self.json("report", self.capture)["regions"]
                self.assertEqual(region["streams"][0]["fence"], fence)

    def test_each_class_of_argument_and_result(self):
        names = ["many_integers", "variadic", "last_word", "reversed", "extended", "swap_errno"]
        names += ["complex_extended", "complex_double", "wide_product", "hands_on"]
        self.check(dict.fromkeys(names, 3) | {"frugal": 6}, CALLS, "arguments", 3)

    def test_avx_vectors(self):
        self.need("avx")
        self.check({"vectors": 2}, CALLS, "avx", 2)

    def test_unmasked_floating_point_exceptions(self):
        self.check({"work": 3}, CALLS, "unmasked_exceptions", 3)

    def test_tags(self):
        firsts = {"call": 1, "arg1": 10, "arg2": 20, "arg3": 30, "arg4": 40, "arg5": 50}
        firsts |= {"arg6": (7 << 32) + 60, "arg6:32": 60}
        expected = {tag: [first, first + 1] for tag, first in firsts.items()}
        expected |= {"result": [(7 << 32) + 1210, (7 << 32) + 1216], "result:8": [186, 192]}
        for tag, tags in expected.items():
            with self.subTest(tag):
                options = ["--ring", 1, "--tag", tag]
                self.hook(["six_arguments"], CALLS, "tags", 2, options=options)
                self.assertEqual(self.tags(), tags)


class Returns(Hooked):
    def test_recursion_is_measured_to_a_depth_and_fits_an_ordinary_stack(self):
        books = Books(MOST_DEPTH + 3, dropped=100_000 - MOST_DEPTH)
        done = self.check({"recurse": books}, CALLS, "recursion", 100_000)
        self.assertEqual(sorted(self.tags()), [*numbered(MOST_DEPTH), 100_001, 100_002, 100_003])
        self.assertNotIn("outran", done.stderr)

    def test_a_pass_that_holds_other_calls_is_warned_of(self):
        for expected, warned in [
            ({"ends_in_work": 5, "work": 5}, True),
            ({"ends_in_work": 5}, False),
        ]:
            done = self.check(expected, CALLS, "tail_calls", 5)
            report = run(RAWPMU, "report", self.capture)
            for text in done.stderr, report.stdout + report.stderr:
                verdict = self.assertIn if warned else self.assertNotIn
                verdict(NESTING, " ".join(text.split()))

    def test_endless_tail_calls_use_no_stack(self):
        books = Books(1, dropped=499_999)
        self.check({"ping": books, "pong": books}, CALLS, "mutual_tail_calls", 1_000_000)

    def test_longjmp_from_varying_depths(self):
        for program in CALLS, FIXED_CALLS:
            with self.subTest(program.name):
                self.check({"jump_from": Books(20, abandoned=900)}, program, "jumps", 200)

    def test_longjmp_to_a_hooked_call(self):
        expected = {"jump_from": Books(20, abandoned=900), "catch_jump": 200}
        self.check(expected, CALLS, "jumps", 200)

    def test_calls_that_are_abandoned_ever_deeper_in_the_stack(self):
        self.check({"jump_from": Books(51, abandoned=50)}, CALLS, "jumps_ever_deeper", 50)
        # So many look like nesting, and are dropped until a call is made higher up.
        self.hook(["jump_from"], CALLS, "jumps_ever_deeper", 200, options=["--ring", 1])
        self.assertEqual((sum(self.books()["jump_from"]), self.tags()[-1]), (401, 401))

    def test_backtraces_reach_main(self):
        for program in CALLS, FIXED_CALLS:
            with self.subTest(program.name):
                done = self.check({"trace_from": 4}, program, "backtraces", 4)
                self.assertGreaterEqual(done.stdout.count("frame"), 5)

    def test_calls_that_end_their_thread_or_process(self):
        for ending, (name, status, passes) in enumerate(
            [
                ("exit", 7, 1),
                ("_exit", 8, 1),
                ("exec", 0, 3),
                ("abort", -signal.SIGABRT, 1),
                ("SIGKILL", -signal.SIGKILL, 1),
                ("pthread_exit", 0, 1),
            ],
            start=1,
        ):
            with self.subTest(name):
                expected = {"end_by": Books(passes, abandoned=1)}
                self.check(expected, CALLS, "ending", ending, status=status)


class Unwinding(Hooked):
    def test_exceptions_run_destructors_and_restore_registers(self):
        self.check({"throw_from": Books(20, abandoned=200)}, UNWINDING, "exceptions", 100)

    def test_an_exception_from_a_call_in_the_first_five_bytes(self):
        offsets = self.succeed(UNWINDING, "call_offsets").split()[:3]
        self.assertLess(max(map(int, offsets)), 5, "the compiler made other prologues")
        expected = {"catches_direct": 10, "catches_indirect": 10, "lets_through": Books(5, 5)}
        self.check(expected, UNWINDING, "early_calls", 10)
        self.check(expected | {"throw_if": Books(15, 15)}, UNWINDING, "early_calls", 10)

    def test_cancellation_runs_destructors(self):
        done = self.check({"blocks": Books(3, abandoned=3)}, UNWINDING, "cancellation", 3)
        self.assertEqual(done.stdout.count("destroyed"), 9)

    def test_a_first_call_is_no_cancellation_point(self):
        self.check({"work": 3}, UNWINDING, "pending_cancellation", 3)


class Stacks(Hooked):
    def test_a_first_call_on_a_small_signal_stack(self):
        self.check({"work": 3}, CALLS, "small_signal_stack", 1024)

    def test_the_smallest_thread(self):
        self.check({"work": 3}, CALLS, "smallest_thread", 3)

    def test_a_coroutines_first_frame_below_a_guard_page(self):
        self.check({"topmost": 3, "topmost_variadic": 3}, CALLS, "top_of_stack", 3)

    def test_coroutines_that_yield_inside_the_function(self):
        self.check({"yield": 800}, CALLS, "overlapping_coroutines", 100)
        self.assertEqual(self.tags(), numbered(800))


class Signals(Hooked):
    def test_a_handlers_call_inside_another(self):
        self.check({"interrupted": 100, "work": 100}, CALLS, "signal_inside", 100)

    def test_a_storm(self):
        done = self.hook(["work"], CALLS, "signal_storm", 2000)
        books = self.books()["work"]
        self.assertEqual((books.passes + books.dropped, books.abandoned), (told(done)["calls"], 0))

    def test_the_mask_and_the_handlers_stay(self):
        self.check({"work": 1}, CALLS, "signal_mask", 1)


class Libc(Hooked):
    def test_none_of_our_own_calls_is_counted(self):
        for program in CALLS, FIXED_CALLS:
            with self.subTest(program.name):
                self.check(dict.fromkeys(LIBC, 50), program, "libc_calls", 50)

    def test_a_first_call_under_mallocs_lock(self):
        self.check({"mmap": 5}, CALLS, "mmap_under_mallocs_lock", 5)

    def test_a_first_call_under_the_lock_of_the_programs_own_malloc(self):
        done = self.hook(["carve"], PROGRAMS / "own_malloc", "allocations", 100)
        self.assertEqual(self.books(), {"carve": Books(int(done.stdout.split()[0]))})

    def test_no_descriptor_or_thread_is_left(self):
        self.check({"work": 2}, CALLS, "descriptors_and_threads", 1)

    def test_a_program_with_a_region_of_its_own(self):
        self.hook(["work"], CALLS, "own_region", 100, options=["--ring", 1])
        self.assertEqual(self.books(), {"own": Books(100), "work": Books(201)})


class Commands(Hooked):
    def test_explain_and_export(self):
        for mode, passes in ("requests", 1000), ("recursive_requests", 3000):
            with self.subTest(mode):
                self.check({"handle": passes}, CALLS, mode, 1000, options=["--tag", "arg1"])
                (region,) = self.json("explain", self.capture, "--tail", 95)["regions"]
                self.assertEqual(region["name"], "handle")
                self.assertEqual(self.tags("--where", "tag == 9"), [9] * (passes // 1000))
                for form in "csv", "perfetto", "openmetrics":
                    self.assertIn("handle", self.rawpmu("export", "-f", form, self.capture))

    def test_ctl_switches_and_samples_but_keeps_the_events(self):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        recorder = self.start(*self.recorder(["work"], CALLS, "on_request"), text=True, **pipes)

        def passes_after(calls):
            print(calls, file=recorder.stdin, flush=True)
            self.assertEqual(recorder.stdout.readline(), "called\n")
            (region,) = self.json("ctl")["regions"]
            return region["passes"]

        self.assertEqual(passes_after(10), 10)
        control = ["ctl", "-p", self.json("ctl")["regions"][0]["pid"]]
        self.rawpmu(*control, "off")
        self.assertEqual(passes_after(100), 10)
        self.rawpmu(*control, "on")
        self.assertEqual(passes_after(10), 20)
        self.refused(2, "keeps the events that it started with", *control, "-e", "branches")
        self.rawpmu(*control, "--sample", 10)
        passes = passes_after(10_000)
        self.assertAlmostEqual(passes, 1020, delta=200)
        said = recorder.communicate()[1]
        self.assertEqual(recorder.returncode, 0, said)
        self.assertEqual(self.books(), {"work": Books(passes)})
        self.assertEqual(self.tags()[:20], [*numbered(10), *range(111, 121)])
