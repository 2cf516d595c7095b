# SPDX-License-Identifier: MIT
"""What profile concludes from made-up samples: the tail's extra, failed joins and starvation."""

import json
import random

import captures
from samples import (
    CYCLES,
    DUMMY,
    MISSES,
    PID,
    addresses,
    coverage,
    fork,
    mapping,
    named,
    perf_data,
    sample,
    time_of,
)
from support import BUILD, RAWPMU, Case, run, shares

HOTSPOTS = BUILD / "tests/programs/hotspots"
SECOND = 10**9


def start_of(number):
    return time_of((number + 1) << 32)


class MadeUp(Case):
    def setUp(self):
        super().setUp()
        self.at = addresses(HOTSPOTS)

    def sample(self, name, time, **options):
        return sample([self.at[name]], time, **options)

    def profile(self, streams, records, *options, events=(CYCLES,)):
        """A stream is its thread's id and its passes. Returns the status."""
        capture = captures.header()
        for number, (tid, passes) in enumerate(streams):
            capture += captures.stream(number, events=["cycles"], pid=PID, tid=tid)
            for first in range(0, len(passes), 1000):
                capture += captures.passes(passes[first : first + 1000], number)
        self.file("perf.data.rawpmu", capture + captures.END)
        self.data = self.file("perf.data", perf_data([mapping(HOTSPOTS), *records], events))
        done = run(RAWPMU, "profile", "--json", "-i", self.data, *options)
        self.report = json.loads(done.stdout)
        self.notes = " ".join(self.report["notes"])
        return done.returncode


class Extra(MadeUp):
    def tail(self, cycles_in, seed=0, events=(CYCLES,)):
        """cycles_in(number) gives each function's cycles, which are sampled at random."""
        chance, passes, records = random.Random(seed).random, [], []
        for number in range(2000):
            cycles = cycles_in(number)
            passes.append(captures.record(number, [[2000, sum(cycles.values())]]))
            records += [
                self.sample(name, start_of(number), period=1000)
                for name, count in cycles.items()
                for _ in range(count // 100)
                if chance() < 0.1
            ]
        status = self.profile([(PID, passes)], records, "--slowest", "10%", events=events)
        self.assertEqual(status, 0)
        return self.report["headline"]

    def test_the_most_extra_leads_and_not_the_largest_ratio_or_share(self):
        typical = {"compute": 1600, "decode": 400}
        slow = {"compute": 4500, "decode": 4500, "rare": 1000}
        for event in CYCLES, MISSES:
            headline = self.tail(lambda number: typical if number % 10 else slow, events=[event])
            self.assertRegex(headline, r"^decode has .* more a pass, which is \d+% of the extra")
            extra = shares(self.report, key="extra_per_pass")
            self.assertEqual(list(extra), ["decode", "compute", "rare"])
            for name, error in shares(self.report, key="extra_error").items():
                self.assertAlmostEqual(
                    extra[name], slow[name] - typical.get(name, 0), delta=3 * error
                )
                self.assertLess(error, 200)
        text = self.rawpmu("profile", "-i", self.data, "--slowest", "10%", "--rows", 1)
        self.assertRegex(text, r"\+\d,\d\d\d +hotspots +decode")
        self.assertNotIn("compute", text)

    def test_noise_is_not_headlined(self):
        for seed in range(5):
            headline = self.tail(lambda _: {"compute": 1000, "decode": 1000, "rare": 100}, seed)
            self.assertEqual(headline, "The tail's profile looks like the typical one.")
            self.assertFalse(any(shares(self.report, key="extra_significant").values()))

    def test_one_huge_pass_is_one_observation(self):
        def cycles_in(number):
            more = {} if number % 10 else {"decode": 1000}
            return {"compute": 2000, **more, "rare": 10**6 * (number == 50)}

        self.assertRegex(self.tail(cycles_in), "^decode has")
        self.assertFalse(shares(self.report, key="extra_significant")["rare"])


class Join(MadeUp):
    def join(self, samples, *more, ticks=SECOND, word=0, option=("--region", "path")):
        """Passes start every two seconds or so, and samples(start) gives each one's samples."""
        passes = [captures.record(number, [[ticks, 5000]], word) for number in range(100)]
        records = [one for number in range(100) for one in samples(start_of(number))]
        status = self.profile([(PID, passes)], [*more, *records], *option)
        self.assertNotIn("Run for longer", self.notes)
        self.assertIn("the join of samples to passes failed", self.notes)
        return status

    def shifted(self, ns, **options):
        return lambda start: [self.sample("compute", start + ns, **options)]

    def test_each_reason_is_named(self):
        stranger = self.shifted(0, pid=5, tid=5)
        for reason, *arguments in (
            ("the samples start 787 s after the passes", self.shifted(1000 * SECOND)),
            ("the samples end 2.15 s before", lambda start: [self.sample("rare", start >> 32)]),
            ("process 77, and no sample has that pid", stranger),
            ("calls itself process 77, and perf calls it 5,", stranger, named("made-up", 5)),
            ("only other threads", stranger, named("made-up", 5), fork(PID, 0, parent=5)),
            ("thread 77, and only other threads", self.shifted(0, tid=78)),
            ("fell between its passes", self.shifted(SECOND)),
        ):
            self.assertEqual(self.join(*arguments), 3)
            self.assertIn(reason, self.notes)

    def test_short_passes_are_the_one_reason_to_sample_more(self):
        self.assertEqual(self.join(self.shifted(SECOND), ticks=100), 4)
        self.assertIn("too short, at 5 us in all against 2.15 s between samples", self.notes)

    def test_passes_that_cannot_be_ranked(self):
        self.assertEqual(self.join(self.shifted(0), word=2, option=("--slowest", "5%")), 3)
        self.assertIn("no pass has a count of cycles", self.notes)

    def test_a_thread_or_an_event_that_alone_is_missing(self):
        passes = [captures.record(number, [[2000, 5000]]) for number in range(100)]
        records = [self.sample("compute", start_of(number)) for number in range(100)]
        records += [self.sample("rare", start_of(number) - 1, event=1) for number in range(100)]
        for other, noted in (passes, True), (passes[:3], False):
            streams = [(PID, passes), (78, other)]
            self.profile(streams, records, "--region", "path", events=[CYCLES, MISSES])
            self.assertEqual("thread 78 has passes but no samples" in self.notes, noted)
            self.assertIn("none of the samples of cache-misses:u fell in a pass", self.notes)


class Coverage(MadeUp):
    def saved(self, running, least):
        records = [mapping(HOTSPOTS), *[self.sample("compute", 1)] * 100]
        data = perf_data(records, [CYCLES, MISSES, DUMMY]) + coverage(running, least)
        return "-i", self.file("perf.data", data)

    def test_a_starved_event_is_refused_and_a_small_loss_is_noted(self):
        for running, reason in (
            ([20, 1000, 1000], "cycles:u had a counter for only 2%"),
            ([1000, 900, 1000], "cache-misses:u had a counter for only 90%"),
            ([], "may have lacked a counter"),
        ):
            self.refused(3, reason, "profile", *self.saved(running, 0.95))
            self.assertIn(reason, self.json("profile", *self.saved(running, 0))["notes"][0])
        self.assertNotIn("a counter", self.rawpmu("profile", *self.saved([999, 999, 1000], 0.99)))
