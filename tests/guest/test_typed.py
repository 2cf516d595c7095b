# SPDX-License-Identifier: MIT
"""The manual's commands that need counters, as a reader would type them."""

import re
import shlex

import manual
from guest import HIDE_SYMBOLS, SAPPHIRE_RAPIDS, SKYLAKE, TWO_SOCKETS, GuestCase, on, slow
from support import ROOT

EXAMPLES = ROOT / "docs/examples"
PREPARE = f"""
{HIDE_SYMBOLS}
mkdir -p /run/reader /var/lib/prometheus/node-exporter; cd /run/reader
cp $BUILD/examples/traverse $BUILD/examples/tick_to_trade .
"""
# The process of `-p PID` holds a region, and makes a pass every millisecond.
START = """
taskset -c 1 $BUILD/tests/programs/writer serve >/run/served 2>&1 & echo $! >/run/pid
await grep ready /run/served
"""
STOP = "kill $(cat /run/pid); await cpu_1_is_free"
# A command that runs until it is stopped is stopped once it has set up and waits.
UNTIL_STOPPED = " & await is_pausing $!; kill $!; wait $!"
PINNED = "LD_LIBRARY_PATH=$BUILD taskset -c 1"


def needs_process(command):
    return re.search(r"PID|rawpmu (top|ctl)|--all", command)


def as_typed(command):
    ending = UNTIL_STOPPED if "--interval" in command else ""
    return f"cd /run/reader; {command.replace('PID', '$(cat /run/pid)')}{ending}"


class Typed(GuestCase):
    def check(self, lines, before, after=""):
        typed = {line: as_typed(line) for line in lines}
        results = self.in_guest({"before": before} | typed | {"after": f":; {after}"})
        for line in lines:
            with self.subTest(line):
                printed = self.output(results[line]) + results[line].stderr
                shown = manual.shown_output(line)
                # The manual quotes what these machines print.
                if shown and self.guest.machine in (SKYLAKE, TWO_SOCKETS):
                    self.assertIsNone(manual.mismatch(shown, printed))

    @slow
    @on(SKYLAKE, SAPPHIRE_RAPIDS)
    def test_commands_that_stand_alone(self):
        self.check([line for line in manual.commands("") if not needs_process(line)], PREPARE)

    @slow
    @on(SKYLAKE, SAPPHIRE_RAPIDS)
    def test_commands_beside_a_running_program(self):
        self.check(list(filter(needs_process, manual.commands(""))), PREPARE + START, STOP)

    @on(TWO_SOCKETS)
    def test_commands_that_need_an_uncore(self):
        self.check(manual.commands("sockets"), PREPARE)

    @on(SKYLAKE)
    def test_python(self):
        printed = self.output(self.shell(f"{PINNED} python3 -S {EXAMPLES}/span.py"))
        self.assertGreater(int(re.findall(r"(\d+) instructions", printed)[1]), 20000)
        self.assertIn("backend module", printed)

    def test_the_first_measurement_in_the_lab(self):
        manual.prepare_first(self.scratch)
        typed = manual.script("first") + manual.script("lab") + "rawpmu explain lab.rawpmu"
        explained = self.output(manual.run_typed(typed, self.scratch))
        self.assertIn("1. page faults in stage store", explained)

    def test_commands_in_a_checkout(self):
        outputs = {
            command: self.succeed(*shlex.split(command), cwd=ROOT, env={"MAKEFLAGS": ""})
            for command in manual.commands("checkout")
            if not re.match("make (check|test)", command)
        }
        for command, output in outputs.items():
            self.assertTrue(command == "make" or "emulated" in output, output)
        demo = outputs["make demo"]
        self.assertLess(demo.index("time backend"), demo.index("emulated"))
        row, column = (re.search(rf"{way}-major(.*)", demo)[1].split() for way in ("row", "column"))
        self.assertEqual(row[2], column[2])
        self.assertGreater(float(column[4]), 4 * float(row[4]))
