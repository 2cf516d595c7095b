# SPDX-License-Identifier: MIT
"""record --survey without counters, and what report says of a survey. Guests have the rest."""

from captures import END, header, passes, record, stream
from support import RAWPMU, Case, run
from test_record import WRITER, Live


class WithoutCounters(Live):
    def setUp(self):
        super().setUp()
        if self.json("plan")["cpus"][0]["programmable"]:
            self.skipTest("this host has a PMU")

    def test_a_command_runs_only_as_often_as_it_was_asked_to(self):
        for options, runs in (((), 1), (("-r", 2), 2)):
            said = self.record("--survey", *options, WRITER, "count", 10).stderr
            self.assertRegex(said, f"no PMU.*only times\n.*: {runs}0 passes in {runs} run")

    def test_a_process_is_not_asked_to_change(self):
        server = self.serve()
        rings = set(self.rings.iterdir())
        done = self.rawpmu_result("--survey", "-p", server.pid, "--duration", 0.05)
        self.assertIn("only times", done.stderr)
        self.assertEqual(set(self.rings.iterdir()), rings)

    def rawpmu_result(self, *arguments):
        """Whether a pass comes in the time depends on the host, so the status may be 0 or 3."""
        return run(RAWPMU, "record", "-o", self.capture, *arguments)


class Refusals(Case):
    def test_options_that_would_break_up_a_set(self):
        for option in (("-e", "cycles"), ("--counters-per-pass", 2)):
            self.refused(2, "--survey chooses the events", "record", "--survey", *option, "true")


class Reports(Case):
    def setUp(self):
        super().setUp()
        data = header()
        for run_number, (event, count) in enumerate(
            {"instructions": 5, "branch-misses": 0}.items()
        ):
            keys = {"turn": run_number + 1, "sets": 3, "counted": f"cycles,{event}"}
            keys |= {"planned": "cycles,instructions,branch-misses,topdown", "left_out": "cycles:k"}
            described = {f"survey.{key}": value for key, value in keys.items()}
            data += stream(run_number, run_number, events=("cycles", event), **described)
            data += passes([record(i, [[100, 200, 400]]) for i in range(count)], run_number)
        self.capture = self.file("capture", data + END)

    def test_the_header_says_what_has_no_counts_and_why(self):
        notes = "\n".join(self.json("report", self.capture)["regions"][0]["notes"])
        self.assertIn("a survey in 3 sets", notes)
        self.assertRegex(notes, "(?m)missed these.*: branch-misses, topdown$")
        self.assertRegex(notes, "(?m)left these out.*: cycles:k$")
        self.assertNotIn("change", notes)

    def test_the_slowest_passes_have_only_the_columns_that_they_counted(self):
        text = self.rawpmu("report", self.capture, "--worst", 2)
        self.assertRegex(text, r"slowest passes +ns +cycles:u +instructions:u +flags")
