# SPDX-License-Identifier: MIT
"""The hook's own code, instruction by instruction."""

import csv
import json
import re

from support import BUILD, RAWPMU, Case

HANDLERS_TAGS = 1_000_000


class Stub(Case):
    def test_a_signal_after_every_instruction_of_the_usual_call(self):
        self.step_through("result", 2)

    def test_a_signal_after_every_instruction_of_a_call_that_the_engine_begins(self):
        self.step_through("arg1", 1)

    def step_through(self, tag, factor):
        capture = self.scratch / "capture"
        options = ["--json", "-o", capture, "--function", "doubled", "--tag", tag]
        printed = self.succeed(RAWPMU, "record", *options, BUILD / "tests/programs/stepped")
        counts, totals = printed.split("\n", 1)
        calls, handlers, unwound, in_moved_code = map(int, counts.split())
        totals = json.loads(totals)
        self.assertGreater(calls, 80)
        # The jump to the stub, and the moved push and call, have no unwind information.
        self.assertEqual((unwound, in_moved_code), (handlers - 3, 3))
        self.assertEqual(totals["passes"] + totals["dropped"], 1 + calls + handlers)
        self.assertEqual(totals["abandoned"], 0)

        passes = list(csv.DictReader(self.rawpmu("export", capture).splitlines()))[1:]
        tags = [int(row["tag"]) // factor for row in passes]
        self.assertEqual([tag for tag in tags if tag < HANDLERS_TAGS], list(range(calls)))
        self.assertEqual(len(set(tags)), len(tags))
        self.assertLess(max(tags), HANDLERS_TAGS + handlers)
        self.assertGreater(totals["dropped"], 0, "no handler came while a pass was published")
        self.assertFalse([row for row in passes if "invalid" in row["flags"]])

    def test_nothing_outside_the_shelter_touches_a_vector_register(self):
        listing = self.succeed("objdump", "-d", "--no-show-raw-insn", BUILD / "librawpmu-hook.so")
        bodies = dict(re.findall(r"^\w+ <(.*)>:\n((?:.+\n)+)", listing, re.MULTILINE))
        # A hook's regions never change events, ask for a fresh count of SMIs or have a threshold.
        unreachable = {"regions_try_change", "module_update_smi_count", "report_if_slow"}
        reached, waiting = set(), {"call_begin", "call_end"}
        while waiting:
            reached.add(name := waiting.pop())
            self.assertNotIn("@plt", name)
            self.assertFalse(re.findall(r"%[xyz]?mm\d|%st|%k\d", bodies[name]), name)
            targets = re.findall(r"\t(?:call|j\w+) +\w+ <([^+>]*)", bodies[name])
            waiting |= set(targets) - reached - unreachable - {"__stack_chk_fail@plt"}
        self.assertLess({"run_sheltered", "publish_commit", "skip_pass"}, reached)
