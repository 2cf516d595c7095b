# SPDX-License-Identifier: MIT
"""The figures and the memory of top and of OpenMetrics. The tests write the rings themselves."""

import fcntl
import json
import math
import mmap
import os
import re
import resource
import signal
import struct
import subprocess
import unittest
from pathlib import Path

import captures
from support import BUILD, RAWPMU, Case, run
from test_record import Live, wait_for

ONE_IN, HEAD, FOREIGN, DATA = 192, 256, 280, 8192
IS_SANITIZED = "TESTED_COMMAND" in os.environ
MIB = 1 << 20


class Ring:
    def __init__(self, path, record_bytes, capacity, one_in=1, **description):
        # A stream's chunk has 28 bytes before its description.
        text = captures.stream(record_bytes=record_bytes, **description)[28:]
        self.file = path.open("w+b", 0)
        self.file.truncate(DATA + capacity * record_bytes)
        fcntl.lockf(self.file, fcntl.LOCK_EX)
        self.memory = mmap.mmap(self.file.fileno(), 0)
        self.memory[4096 : 4096 + len(text)] = text
        layout = (2, record_bytes, capacity, DATA, len(text))
        struct.pack_into("<8s2IQ2I", self.memory, 0, b"RPMURING", *layout)
        self.store(ONE_IN, one_in)
        self.record_bytes, self.capacity, self.head = record_bytes, capacity, 0

    def close(self):
        self.memory.close()
        self.file.close()

    def store(self, offset, value):
        """One store, so that no reader sees part of it."""
        with memoryview(self.memory) as view, view.cast("I") as words:
            words[offset // 4] = value

    def fill(self, records):
        self.memory[DATA:] = b"".join(records[i % len(records)] for i in range(self.capacity))

    def advance(self, passes):
        self.head += passes
        self.store(HEAD, self.head)


def timed(times):
    return [captures.record(tag, [[ns]]) for tag, ns in enumerate(times)]


def percentiles(times):
    ordered = sorted(times)
    ranks = {"p50": 500, "p99": 990, "p99.9": 999, "max": 1000}
    return {name: ordered[math.ceil(len(times) * rank / 1000) - 1] for name, rank in ranks.items()}


def sample(text, name):
    (value,) = re.findall(rf"(?m)^rawpmu_{name}{{(?!.*stage=).*}} (\d+)$", text)
    return int(value)


class Watching(Live):
    def ring(self, records, capacity=None, **description):
        """It is full of these records, over and over, and none of them has been published."""
        path = self.rings / f"rawpmu.{os.getpid()}.0.Ring{len(list(self.rings.iterdir())):02}"
        ring = Ring(path, len(records[0]), capacity or len(records) + 1, **description)
        self.addCleanup(ring.close)
        ring.fill(records)
        return ring

    def watch(self, *arguments):
        """Starts a reader, whose files may have 4 MiB and whose heap 32 MiB."""

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4 * MIB, 4 * MIB))
            if not IS_SANITIZED:
                resource.setrlimit(resource.RLIMIT_DATA, (32 * MIB, 32 * MIB))

        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.reader = self.start(RAWPMU, *arguments, preexec_fn=limit, **pipes)
        # It writes its first capture once it has noted each ring's head.
        maps = Path(f"/proc/{self.reader.pid}/maps")
        wait_for(lambda: self.written() and "Ring" in maps.read_text())

    def watch_top(self, *arguments):
        self.watch("top", "-d", 3600, *arguments)

    def written(self):
        self.assertIsNone(self.reader.poll())
        return int(Path(f"/proc/{self.reader.pid}/io").read_text().split()[3])

    def feed(self, ring, passes):
        """Publishes some passes, and waits until the reader has copied them."""
        goal = self.written() + passes * ring.record_bytes
        ring.advance(passes)
        wait_for(lambda: self.written() >= goal)

    def output_at_end(self):
        self.reader.terminate()
        output, errors = self.reader.communicate()
        self.assertEqual(self.reader.returncode, 0, errors)
        return output

    def regions(self):
        """Each also gets "made", which is its rate over the whole interval."""
        interval = json.loads(self.output_at_end())
        for region in interval["regions"]:
            region["made"] = round(region["passes_per_second"] * interval["seconds"])
        return interval["regions"]

    def counts(self):
        keys = ("passes", "dropped", "made", "rate_is_estimate")
        return [tuple(region[key] for key in keys) for region in self.regions()]


class Rates(Watching):
    def test_dropped_passes_count_and_leave_the_rate_exact(self):
        ring = self.ring(timed([100]), 101)
        self.watch_top("--json")
        ring.advance(5000)
        self.assertEqual(self.counts(), [(100, 4900, 5000, False)])

    def test_each_thread_is_scaled_by_its_own_sampling(self):
        rings = [self.ring(timed([100]), 101, one_in=n, tid=n) for n in (1, 70)]
        self.watch_top("--json")
        rings[0].advance(30)
        rings[1].advance(120)
        self.assertEqual(self.counts(), [(130, 20, 30 + 120 * 70, True)])

    def test_sampling_that_changes_in_the_interval(self):
        ring = self.ring(timed([100]), 9000)
        self.watch_top("--json")
        self.feed(ring, 8000)
        ring.store(ONE_IN, 50)
        ring.advance(20)
        self.assertEqual(self.counts(), [(8020, 0, 9000, True)])

    def test_waiting_passes_are_scaled_by_the_sampling_that_they_had(self):
        for capacity, recorded in ((201, 90), (31, 30)):
            ring = self.ring(timed([100]), capacity, region=f"r{capacity}")
            self.watch_top("--json")
            self.reader.send_signal(signal.SIGSTOP)
            os.waitpid(self.reader.pid, os.WUNTRACED)
            ring.advance(50)
            self.rawpmu("ctl", "-p", os.getpid(), "--sample", 1000)
            ring.advance(40)
            self.reader.send_signal(signal.SIGCONT)
            self.assertIn((recorded, 90 - recorded, 40050, True), self.counts())

    def test_the_passes_of_other_threads_are_not_scaled(self):
        ring = self.ring(timed([100]), 101, one_in=10)
        self.watch_top("--json")
        ring.store(FOREIGN, 7)
        ring.advance(30)
        self.assertEqual(self.counts(), [(30, 7, 307, True)])

    def test_groups_share_the_unseen_passes(self):
        ring = self.ring(timed([100, 200, 100, 100]), 101, one_in=10)
        self.watch_top("--json", "--by", "ns")
        ring.advance(104)
        self.assertEqual(self.counts(), [(75, 4, 780, True), (25, 4, 260, True)])

    def test_a_tag_that_is_sampled_has_all_its_passes(self):
        for query, made in ((["--by", "tag"], 40), ([], 400)):
            ring = self.ring(timed([100]), 101, one_in=10, sampling="tag")
            self.watch_top("--json", *query)
            ring.advance(40)
            self.assertEqual(self.regions()[0]["made"], made)

    def test_the_table_marks_only_estimates(self):
        rings = [self.ring(timed([100]), 101, one_in=n, region=f"in-{n}") for n in (1, 9)]
        self.watch_top()
        for ring in rings:
            ring.advance(50)
        table = self.output_at_end()
        self.assertRegex(table, r"\nin-1 +[\d,]+ +100 ")
        self.assertRegex(table, r"\nin-9 +~[\d,]+ +100 ")
        self.assertIn("\n~ a sampled region's rate is scaled up", table)

    def test_openmetrics_has_the_passes_that_were_made(self):
        self.ring(timed([100]), 101, one_in=70).advance(30)
        text = self.rawpmu("export", "--all")
        self.assertEqual(sample(text, "pass_seconds_count"), 30)
        self.assertEqual(sample(text, "estimated_passes_total"), 2100)


class Percentiles(Watching):
    def figures(self, times):
        ring = self.ring(timed(times))
        self.watch_top("--json")
        ring.advance(len(times))
        (region,) = self.regions()
        return region["ns"], region["ns_error"]

    def test_few_passes_are_exact(self):
        times = [5000 + i * 7919 % 1000003 for i in range(8192)]
        ns, errors = self.figures(times)
        self.assertEqual((ns, set(errors.values())), (percentiles(times), {0}))

    def test_many_are_exact_if_short_and_otherwise_within_their_error(self):
        times = [i * 7919 % 4096 for i in range(9000)] + [5000 + i**2 * 13 for i in range(999)]
        ns, errors = self.figures(times)
        self.assertEqual([name for name in errors if errors[name]], ["p99", "p99.9"])
        for name, true in percentiles(times).items():
            self.assertLessEqual(abs(ns[name] - true), errors[name])
            self.assertLessEqual(errors[name], true / 4096)


class Memory(Watching):
    BATCH, BATCHES = 6000, 40

    def busy_ring(self):
        """Its passes come to 63 MB, and the times of their rows to 33 MB."""
        records = [captures.record(i, [[10 + i, 40, 60 + 20 * i]] * 16) for i in range(3)]
        stages = [f"s{i}" for i in range(16)]
        return self.ring(records, 2 * self.BATCH, stages=stages, events=["cycles", "instructions"])

    def feed_all(self, ring):
        for _ in range(self.BATCHES):
            self.feed(ring, self.BATCH)

    def test_an_interval_of_top_can_be_far_larger_than_its_memory(self):
        ring, passes = self.busy_ring(), self.BATCH * self.BATCHES
        self.watch_top("--json")
        self.feed_all(ring)
        (region,) = self.regions()
        self.assertEqual((region["passes"], region["made"]), (passes, passes))
        self.assertEqual([stream["passes"] for stream in region["streams"]], [passes])
        self.assertEqual(region["ns"], {"p50": 176, "p99": 192, "p99.9": 192, "max": 192})
        self.assertEqual({(x["ns"]["p50"], x["ipc"]) for x in region["stages"]}, {(11, 2)})

    def test_groups_are_joined_and_sorted_over_slices(self):
        ring = self.ring(timed([300]), 60000)
        self.watch_top("--json", "--by", "ns")
        for ns in (300, 300, 100, 100, 200, 300):
            ring.fill(timed([ns]))
            self.feed(ring, 30000)
        groups = [(region["by"]["ns"], region["passes"]) for region in self.regions()]
        self.assertEqual(groups, [(100, 60000), (200, 30000), (300, 90000)])

    def test_an_interval_of_the_live_export_can_be_far_larger_than_its_memory(self):
        ring, output = self.busy_ring(), self.scratch / "metrics.prom"
        self.watch("export", "--all", "--interval", 3600, "-o", output)
        wait_for(output.exists)
        self.feed_all(ring)
        self.output_at_end()
        self.assertEqual(
            sample(output.read_text(), "pass_seconds_count"), self.BATCH * self.BATCHES
        )


@unittest.skipIf(IS_SANITIZED, "the sanitizer must be the first library")
class Work(Case):
    def work(self, programs, turns):
        """The comparisons and allocations of an export in which the programs take turns."""
        data = captures.header()
        data += b"".join(captures.stream(i, program=f"p{i}") for i in range(programs))
        data += b"".join(captures.passes(timed([100]), i) for i in range(programs)) * turns
        export = ["export", "-f", "openmetrics", self.file("capture", data + captures.END)]
        done = run(RAWPMU, *export, env={"LD_PRELOAD": str(BUILD / "tests/count_calls.so")})
        counts = re.findall(r"(?m)^rawpmu_pass_seconds_count.* (\d+)$", self.output(done))
        self.assertEqual(counts, [str(turns)] * programs)
        return [int(number) for number in done.stderr.split()]

    def test_ten_times_the_series_is_not_a_hundred_times_the_work(self):
        self.assertLess(self.work(1000, 1)[0], 20 * self.work(100, 1)[0])

    def test_streams_that_take_turns_are_looked_up_once(self):
        for once, often in zip(self.work(50, 1), self.work(50, 40), strict=True):
            self.assertLess(often, 2 * once)
