# SPDX-License-Identifier: MIT
"""<rawpmu/bench.h> on the time backend. The lab checks its counts."""

import json

from support import BUILD, Case, run

SUITE = [BUILD / "tests/programs/suite", "--seconds=0"]
TIME = {"RAWPMU_BACKEND": "time"}


class Suite(Case):
    def report(self, pattern, *flags, status=0):
        chosen = [f"--benchmark_filter={pattern}", "--benchmark_format=json"]
        return json.loads(self.output(run(*SUITE, *chosen, *flags, env=TIME), status))

    def rows(self, pattern, *flags):
        return {row["name"]: row for row in self.report(pattern, *flags)["benchmarks"]}

    def test_each_execution_gets_its_own_input_warm_and_cold(self):
        self.assertEqual(self.rows("destroys")["destroys/1"]["copies"], 1)
        self.assertEqual(self.rows("destroys", "--cold")["destroys/1/cold"]["copies"], 1)

    def test_a_sleep_counts_in_the_body_and_not_in_the_set_up(self):
        rows = self.rows("sleeps")
        self.assertGreaterEqual(rows["sleeps/body"]["real_time"], 2e6)
        self.assertEqual((rows["sleeps/body"]["copies"], rows["sleeps/body"]["runs"]), (1, 5))
        self.assertLess(rows["sleeps/set-up"]["real_time"], 2e6)

    def test_an_exception_ends_only_its_benchmark(self):
        """The program fails if a descriptor stays open, or the thread pinned."""
        report = self.report("throws|repeated", status=3)
        messages = [error["error_message"] for error in report["errors"]]
        self.assertEqual(messages, ["it threw: as planned"] * 4 + ["it threw an exception"])
        self.assertEqual([row["name"] for row in report["benchmarks"]], ["three/repeated"])

    def test_the_table_has_its_caveats_and_names_stay_text(self):
        path = self.scratch / "out.json"
        flags = ["--benchmark_filter=odd", f"--benchmark_out={path}", "--benchmark_repetitions=2"]
        table = self.succeed(*SUITE, *flags, env=TIME)
        self.assertRegex(table, r'^benchmark +ns +median +mean +spread +runs +copies\nodd "name"\?')
        self.assertIn("Note: there are no counters", table)
        rows = json.loads(path.read_text())["benchmarks"]
        self.assertEqual([row["name"] for row in rows], ['odd "name"\n\\ é ÿ'] * 2)

    def test_bad_arguments_are_refused_and_lose_nothing(self):
        kept = self.file("kept.json", "{}")
        for flag, reason in {
            "--bogus": "cannot use the argument '--bogus'",
            "--cpu=1x": "cannot use",
            "--benchmark_filter=(": "cannot use",
            "--benchmark_filter=absent": "no benchmark matches",
            f"--benchmark_out={self.scratch}/absent/out.json": "cannot write",
        }.items():
            done = run(*SUITE, f"--benchmark_out={kept}", flag)
            self.assertEqual((done.returncode, done.stdout, kept.read_text()), (2, "", "{}"))
            self.assertIn(reason, done.stderr)
        (error,) = self.report("repeated", "--events=bogus", status=2)["errors"]
        self.assertIn("bogus", error["error_message"])
