# SPDX-License-Identifier: MIT
"""record --function counts functions of known length exactly, and profile finds their tail."""

import collections
import json

from guest import HIDE_SYMBOLS, SAPPHIRE_RAPIDS, SKYLAKE, ZEN4, GuestCase, on, slow
from hooked import function_options
from support import shares

CALLS = "$BUILD/tests/programs/hooked/calls"
TIMES = 20
# The instructions and branches of each function in lengths.S, when it is given 0 and when 1.
LENGTHS = {
    "straight": [(101, 1)] * 2,
    "with_endbr": [(12, 1)] * 2,
    "early_branch": [(3, 2), (8, 2)],
    "early_call": [(8, 3)] * 2,
    "early_indirect_call": [(8, 3)] * 2,
    "only_a_jump": [(5, 2)] * 2,
    "far_argument": [(2, 1)] * 2,
}
EXACT = ["instructions", "branches"]
EVENTS = [*EXACT, "cycles", "branch-misses", "cache-misses", "cache-references", "ref-cycles"]


class Lengths(GuestCase):
    def most_counters(self):
        return 7 if self.guest.machine == SKYLAKE else 6

    def check(
        self, events, options="", backend="module", mode="lengths", passes=TIMES, names=LENGTHS
    ):
        hooks = " ".join(function_options(names))
        record = f"rawpmu record --cpu 1 --ring 1 -e {','.join(events)} {hooks}"
        command = f"RAWPMU_BACKEND={backend} {record} {options} -- {CALLS} {mode} {passes}"
        self.output(self.shell(f"{HIDE_SYMBOLS}; {command}"))
        capture = self.scratch / "capture.rawpmu"
        regions = self.json("report", capture)["regions"]
        self.assertEqual({r["name"] for r in regions}, set(names))
        self.assertEqual({(r["dropped"], r["abandoned"]) for r in regions}, {(0, 0)})

        # The arguments take turns from 0, and the calls are numbered from 1.
        first_tag = 0 if "--tag arg1" in options else 1
        counted = collections.defaultdict(set)
        every = [json.loads(row) for row in self.rawpmu("export", "--json", capture).splitlines()]
        for one in every:
            for event in set(EXACT) & set(events):
                if not one["flags"] and one["counts"][event] is not None:
                    argument = (one["tag"] - first_tag) % 2
                    counted[one["region"], argument, event].add(one["counts"][event])
        expected = {
            (name, argument, event): {count}
            for name in names
            for argument, counts in enumerate(LENGTHS[name])
            for event, count in zip(EXACT, counts, strict=True)
            if event in events
        }
        self.assertEqual(dict(counted), expected)
        return regions

    def check_streams(self, regions, **expected):
        for region in regions:
            (stream,) = region["streams"]
            self.assertEqual({key: stream[key] for key in expected}, expected)

    @on(SKYLAKE, ZEN4)
    def test_functions_of_known_length_count_exactly(self):
        regions = self.check(EVENTS[:4], names=["with_endbr", "early_call"])
        self.check_streams(regions, backend="module", fence="lfence", passes=TIMES)

    @slow
    @on(SKYLAKE, ZEN4)
    def test_with_each_number_of_counters(self):
        for events in [["branches"], *(EVENTS[: n + 1] for n in range(self.most_counters()))]:
            with self.subTest(events):
                self.check_streams(self.check(events), events=events, passes=TIMES)

    @slow
    @on(SKYLAKE, ZEN4)
    def test_with_an_argument_for_the_tag(self):
        self.check(EVENTS[:4], "--tag arg1")

    @slow
    @on(SAPPHIRE_RAPIDS)
    def test_with_more_counters_than_have_straight_code(self):
        events = [*EVENTS, "L1-dcache-load-misses", "L1-icache-load-misses", "dTLB-load-misses"]
        self.check_streams(self.check(events), events=events, passes=TIMES)

    @slow
    @on(SKYLAKE, ZEN4)
    def test_with_each_fence_on_each_backend(self):
        for backend in "module", "perf":
            for fence in "lfence", "none", "serialize":
                with self.subTest(backend=backend, fence=fence):
                    regions = self.check(EVENTS[:4], f"--fence {fence}", backend)
                    self.check_streams(regions, backend=backend, fence=fence, passes=TIMES)

    @slow
    @on(SKYLAKE, ZEN4)
    def test_with_some_counters_in_each_pass(self):
        for backend in "module", "perf":
            with self.subTest(backend):
                regions = self.check(EVENTS[:4], "--counters-per-pass 2", backend, passes=200)
                self.check_streams(regions, backend=backend, counters_per_pass=2, passes=200)

    @slow
    @on(SKYLAKE, ZEN4)
    def test_in_a_forked_child(self):
        regions = self.check(EVENTS[:4], mode="lengths_in_child")
        self.check_streams(regions, backend="module", passes=TIMES)
        for region in self.check(EVENTS[:4], backend="perf", mode="lengths_in_both"):
            streams = sorted((s["passes"], s["backend"]) for s in region["streams"])
            self.assertEqual(streams, [(TIMES, "perf"), (2 * TIMES, "perf")])


class Readers(GuestCase):
    @slow
    @on(SKYLAKE, ZEN4)
    def test_profile_finds_what_the_slowest_calls_run(self):
        profile = "rawpmu profile --json -o /run/perf.data --cpu 1 -c 10007 --function handle"
        for mode in "requests", "recursive_requests":
            with self.subTest(mode):
                command = f"{HIDE_SYMBOLS}; {profile} --slowest 10% -- {CALLS} {mode} 300"
                printed = self.output(self.shell(command))
                report = json.loads(printed.removeprefix("done\n"))
                # Inner calls are not ranked, and nor is a pass that was preempted.
                self.assertAlmostEqual(report["passes"], 30, delta=2)
                self.assertAlmostEqual(report["typical_passes"], 270, delta=15)
                self.assertAlmostEqual(shares(report)["seldom"], 10 / 11, delta=0.05)
                self.assertNotIn("between", shares(report))
