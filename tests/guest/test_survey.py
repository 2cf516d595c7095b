# SPDX-License-Identifier: MIT
"""record --survey, of a command and of a running process."""

import json
from collections import Counter

from guest import (
    ALDER_LAKE,
    QUIET_SKYLAKE,
    QUIET_ZEN4,
    SAPPHIRE_RAPIDS,
    SKYLAKE,
    ZEN3,
    ZEN4,
    GuestCase,
    on,
    slow,
)

LEVELS = "$BUILD/tests/programs/levels"
EVERYWHERE = {"cycles", "instructions", "branch-misses", "cycles:k", "cache-misses"}
EVERYWHERE |= {"L1-icache-load-misses", "dTLB-load-misses", "iTLB-load-misses"}
# The process has events of its own, and more from the environment.
SERVER = f"""export RAWPMU_RING_MIB=1
    OWN_EVENTS=cycles RAWPMU_EVENTS='cpu/event=0xc0,name=mine/k' taskset -c 1 {LEVELS} 0 &
    pid=$!; trap 'kill $pid; wait' EXIT; await rawpmu ctl -p $pid"""


class Survey(GuestCase):
    def region(self):
        (region,) = self.json("report", self.scratch / "capture.rawpmu")["regions"]
        return region

    def check_coverage(self, region, latency=True, topdown=True):
        counted = {counter["event"] for counter in region["counters"] if counter["count"]}
        self.assertLessEqual(EVERYWHERE, counted)
        far = region["stages"][1]["metrics"]
        values = {metric["name"]: metric["value"] for metric in far}
        self.assertAlmostEqual(values.get("l1d-miss-latency", 0), 162 * latency, delta=10)
        shares = [metric["value"] for metric in far if metric["level"] == 1]
        self.assertAlmostEqual(sum(shares), topdown, delta=0.02)

    def survey_command(self, options="--cpu 1", before=""):
        result = self.shell(f"{before} rawpmu record --survey --ring 1 {options} {LEVELS} 10")
        self.output(result)
        return result.stderr, self.region()

    def check_command(self, **lacks):
        said, region = self.survey_command()
        runs = len(region["streams"])
        self.assertIn(f"will run the command {runs} times", said.splitlines()[0])
        self.assertEqual(len(said.splitlines()), 2, said)
        self.assertEqual(region["passes"], 10 * runs)
        self.check_coverage(region, **lacks)

    @on(ZEN4)
    def test_a_command_on_amd(self):
        self.check_command()

    @slow
    @on(SKYLAKE, SAPPHIRE_RAPIDS, ZEN3, ALDER_LAKE)
    def test_a_command_on_other_cpus(self):
        machine = self.guest.machine
        self.check_command(topdown=machine != ZEN3, latency=machine != ALDER_LAKE)

    @slow
    @on(ZEN4)
    def test_repeats_beside_the_programs_own_events(self):
        said, region = self.survey_command("--cpu 1 -r 2", "OWN_EVENTS=branches,ex_ret_cond")
        sets = Counter(tuple(stream["events"]) for stream in region["streams"])
        self.assertEqual(set(sets.values()), {2})
        self.assertEqual({events[0] for events in sets}, {"branches"})
        self.assertIn(f"needs {len(sets)} sets of events, so it runs {2 * len(sets)} times", said)
        self.assertRegex(said, "left these out.*: topdown")
        self.assertRegex("\n".join(region["notes"]), "left these out.*: topdown")
        self.check_coverage(region, topdown=False)

    @slow
    @on(ZEN4)
    def test_perf_beside_the_watchdog(self):
        said, region = self.survey_command("--cpu 0")
        self.assertEqual(region["backend"], "perf")
        self.assertRegex(said, "left these out.*: topdown")
        self.check_coverage(region, topdown=False)

    @slow
    @on(ZEN4)
    def test_a_program_that_counts_nothing(self):
        results = self.in_guest(
            {
                "command": f"RAWPMU_BACKEND=time rawpmu record --survey {LEVELS} 10",
                "process": f"export RAWPMU_BACKEND=time; {SERVER}; rawpmu record --survey -p $pid",
            }
        )
        self.output(results["command"], 3)
        self.assertRegex(results["command"].stderr, "(?s)in 1 run.*the program counted no events")
        self.output(results["process"], 3)
        self.assertIn("cannot be surveyed", results["process"].stderr)

    def interrupt_in_turn(self, turn):
        result = self.shell(f"""{SERVER}
            env --default-signal=INT rawpmu record --survey -p $pid & recorder=$!
            await sh -c 'head -c 8192 /dev/shm/rawpmu.'$pid'.* | grep -aq survey.turn={turn}'
            kill -INT $recorder; wait $recorder && rawpmu ctl -p $pid --json""")
        (ring,) = json.loads(self.output(result))["regions"]
        self.assertEqual(ring["events"], ["cycles", "mine"])
        return result.stderr

    @slow
    @on(QUIET_ZEN4)
    def test_a_process_gets_its_events_back_after_sigint(self):
        self.assertRegex(self.interrupt_in_turn(2), "missed these.*topdown")

    @slow
    @on(QUIET_ZEN4, QUIET_SKYLAKE)
    def test_a_process_goes_round_the_sets(self):
        self.assertIn("left out while the caches warmed up", self.interrupt_in_turn(7))
        region = self.region()
        turns = {stream["survey_turn"]: stream["events"] for stream in region["streams"]}
        self.assertEqual(turns[6], turns[1])
        self.assertEqual(region["dropped"], 0)
        self.check_coverage(region)
        # Straight after a change, "near" is not in the cache, and takes ten times as long.
        cycles = region["stages"][0]["counters"][0]
        self.assertLess(cycles["p99"], 2 * cycles["p50"])
