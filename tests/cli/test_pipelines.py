# SPDX-License-Identifier: MIT
"""Flows of real programs: recorded now with the time backend, and stored from quiet runs."""

import csv
import lzma
import os
import re
import statistics

from support import BUILD, ROOT, Case
from test_record import Live, wait_for

RELAY = BUILD / "tests/programs/relay"
FLOW = ["--flow", "first,middle,last"]
KINDS = ("threads", "processes")
# The kernel may slew the program's clock by 500 ppm, and the TSC's rate is known to 50.
MOST_DRIFT = 550e-6


def own_times(printed):
    return {int(tag): int(ns) for tag, ns in map(str.split, printed.splitlines())}


def flow_times(exported):
    return {int(row["tag"]): int(row["ns"]) for row in csv.DictReader(exported.splitlines())}


def p99(values):
    return sorted(values)[len(values) * 99 // 100]


def stored(name):
    return lzma.decompress((ROOT / f"tests/fixtures/recordings/relay-{name}.xz").read_bytes())


class Recorded(Live):
    def messages(self, *options):
        return list(csv.DictReader(self.rawpmu("export", self.capture, *options).splitlines()))

    def test_each_message_spans_the_programs_own_readings_of_its_clock(self):
        """An interrupt beside a reading can add any amount, so closeness is tested on replays."""
        for kind in KINDS:
            own = own_times(self.record(RELAY, kind, "stalls", 1000, 20000).stdout)
            flow = flow_times(self.rawpmu("export", self.capture, *FLOW))
            self.assertEqual(sorted(flow), list(range(1000)))
            shorter = [tag for tag, ns in own.items() if flow[tag] < ns * (1 - MOST_DRIFT) - 2]
            self.assertEqual(shorter, [])

    def test_datagrams_wait_from_the_kernels_timestamp(self):
        self.record(BUILD / "examples/udp_arrival")
        rows = self.messages("--flow", "receive")
        self.assertEqual(len(rows), 8000)
        waits = [int(x["wait:receive.ns"]) for x in rows]
        self.assertEqual(waits, [int(x["unix_ns"]) - int(x["arrived_unix_ns"]) for x in rows])
        # The last of each burst has waited at least for the passes before it.
        work = [int(x["receive.ns"]) for x in rows]
        spare = [waits[i + 15] - sum(work[i : i + 15]) for i in range(0, 8000, 16)]
        self.assertGreater(statistics.median(spare), 0)

    def test_threads_are_pinned_by_name(self):
        low, high = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
        pins = ["--cpu", f" First = {high},last={low}", "--cpu", f"midle={low}"]
        said = self.record(*pins, RELAY, "processes", "none", 10, 1000).stderr
        self.assertRegex(said, "no thread named 'midle'.*other threads were named middle")
        self.assertNotRegex(said, "no thread named '(First|last)'")
        (flow,) = self.json("report", self.capture, *FLOW)["regions"]
        cpus = {x["thread"]: x["cpu"] for x in flow["streams"]}
        self.assertEqual(cpus, {"first": high, "middle": None if low < high else low, "last": low})
        self.refused(2, "cannot run on CPU 8000", "record", "--cpu", "first=8000", "true")
        self.refused(
            2, "'first' is not a thread's name, '='", "record", "--cpu", "a=0,first", "true"
        )

    def test_running_programs_are_split_too(self):
        server = self.serve()
        query = ["-p", server.pid, "--field", "odd=tag[0]", "--by", "odd", "--where", "odd == 1"]
        text = wait_for(lambda: re.findall(r'by_odd="(.)"', self.rawpmu("export", *query)))
        self.assertEqual(set(text), {"1"})
        regions = wait_for(lambda: self.json("top", "-n", 1, "-d", "20ms", *query)["regions"])
        self.assertEqual({x["by"]["odd"] for x in regions}, {1})


class Stored(Case):
    def test_each_message_takes_as_long_as_by_the_programs_own_clock(self):
        for kind in KINDS:
            own = own_times(stored(f"{kind}.txt").decode())
            capture = self.file(kind, stored(f"{kind}.rawpmu"))
            flow = flow_times(self.rawpmu("export", capture, *FLOW))
            self.assertEqual(sorted(flow), list(range(1000)))
            self.assertLess(statistics.median(abs(flow[tag] - own[tag]) for tag in own), 100)
            self.assertAlmostEqual(p99(flow.values()) / p99(own.values()), 1, delta=0.01)

    def first_cause(self, name):
        capture = self.file(name, stored(f"{name}.rawpmu"))
        cause = self.json("explain", capture, *FLOW)["regions"][0]["causes"][0]
        self.assertEqual((cause["cause"], cause["stage"]), ("queueing", "wait:middle"))
        self.assertEqual(cause["queue"]["region"], "middle")
        return cause["queue"]

    def test_native_holdups(self):
        for fault, behind in (
            ("stall", "slow-pass"),
            ("burst", "burst"),
            ("sleep", "idle-consumer"),
        ):
            queue = self.first_cause(fault)
            self.assertEqual((queue["behind"], queue["tag"]), (behind, 1472))

    def test_the_labs_stall_is_blamed_on_its_misses(self):
        queue = self.first_cause("misses")
        found = [queue[key] for key in ("behind", "tag", "cause", "stage")]
        self.assertEqual(found, ["slow-pass", 288, "data-misses", "act"])
