# SPDX-License-Identifier: MIT
"""The forms of event that need no PMU: times, breakpoints, and the names that libpfm4 knows."""

import json
import re

from support import DUMPS, RAWPMU, Case, run

WRITER = """
volatile long cell;
int main(void) { for (int i = 0; i < 1000; i++) cell = cell + i; return 0; }
"""


class EventForms(Case):
    def counters(self, events, *command):
        done = run(RAWPMU, "stat", "--json", "-e", events, *command)
        if done.returncode == 3:
            self.skipTest(f"perf is not allowed here: {done.stderr.strip()}")
        self.output(done)
        report = json.loads(done.stderr)
        return report, {row["event"]: row for row in report["groups"][0]["counters"]}

    def plan(self, dump, events):
        (cpu,) = self.json("plan", "--cpuid", self.file(dump, DUMPS[dump]), "-e", events)["cpus"]
        return [(row["event"], row["config"], row["modes"]) for row in cpu["passes"][0]]

    def test_the_times_are_those_of_the_report(self):
        names = {"duration_time": "elapsed", "user_time": "user", "tool/system_time/": "system"}
        report, counters = self.counters(",".join(names), "-r", "2", "true")
        for event, time in names.items():
            self.assertEqual(counters[event]["unit"], "ns")
            self.assertAlmostEqual(
                counters[event]["value"], report[f"{time}_seconds"] * 1e9, delta=100
            )

    def test_a_software_event_may_be_renamed(self):
        _, counters = self.counters("faults/name=mine/u,page-faults:u", "true")
        self.assertGreater(counters["mine"]["value"], 0)
        self.assertEqual(counters["mine"]["value"], counters["page-faults:u"]["value"])

    def test_a_breakpoint_counts_each_access(self):
        program = self.scratch / "writer"
        self.succeed("cc", "-O2", "-no-pie", self.file("writer.c", WRITER), "-o", program)
        address = re.search(r"(\w+) B cell", self.succeed("nm", program))[1]
        events = [f"mem:0x{address}/8:w:u", f"mem:0x{address}:u"]
        _, counters = self.counters(",".join(events), program)
        if counters[events[0]]["reason"] == "not supported":
            self.skipTest("this kernel has no hardware breakpoints")
        self.assertEqual([counters[event]["value"] for event in events], [1000, 2000])

    def test_libpfms_names_keep_their_spelling_and_modes(self):
        masks = [
            f"TLB_RELOAD_{size}_L2_{end}" for size in ("4K", "2M", "1G") for end in ("HIT", "MISS")
        ]
        masks += ["TLB_RELOAD_COALESCED_PAGE_HIT", "TLB_RELOAD_COALESCED_PAGE_MISS"]
        too_long = ":".join(["L1_DTLB_MISS", *masks])
        rows = [
            ("RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "0xc3", "u"),
            ("amd64_fam19h_zen4::retired_taken_branch_instructions:k", "0xc4", "k"),
            ("RETIRED_OPS:u=1:k=1:c=2", "0x20000c1", "uk"),
            ("cycles", "0x76", "u"),
        ]
        events = "{" + ", ".join(row[0] for row in rows) + "}\r\n" + too_long
        self.assertEqual(
            self.plan("zen4", events), [*rows, (too_long[:112] + "...", "0xff45", "u")]
        )

    def test_a_name_that_nobody_knows_keeps_its_error(self):
        dump = self.file("zen4", DUMPS["zen4"])
        self.refused(
            2, "unknown event 'RETIRED_NOTHING'", "plan", "--cpuid", dump, "-e", "RETIRED_NOTHING"
        )

    def test_a_dump_lists_the_uncore_of_its_tables(self):
        dump = self.file("skylake", DUMPS["skylake"])
        (cpu,) = self.json("list", "--cpuid", dump, "unc_m_cas_count.r?")["cpus"]
        found = [(row["name"], row["pmu"], row["terms"]) for row in cpu["stat_events"]]
        self.assertEqual(found, [("unc_m_cas_count.rd", "uncore_imc", "event=0x4,umask=0x3")])
