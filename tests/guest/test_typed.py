# SPDX-License-Identifier: MIT
"""The manual's commands, as a reader would run them. lab_install and lab_figures have the rest."""

import os
import re

import manual
from support import BUILD, HIDE_SYMBOLS, ROOT, Case

EXAMPLES = ROOT / "docs/examples"
# With a sixth of the orders, the emulator is quick enough.
PREPARE = f"""
{HIDE_SYMBOLS}
mkdir -p /run/reader /var/lib/prometheus/node-exporter; cd /run/reader
cp $BUILD/examples/traverse .
printf '#!/bin/sh\\nexec %s 8000\\n' $BUILD/examples/tick_to_trade >tick_to_trade
chmod +x tick_to_trade
"""
# The process of `-p PID` holds a region, and makes a pass every few milliseconds.
START = """
taskset -c 1 $BUILD/tests/programs/writer serve >/run/served 2>&1 & echo $! >/run/pid
until grep -qs ready /run/served; do sleep 0.1; done
"""
STOP = (
    "kill $(cat /run/pid); while grep -q 1 /sys/class/misc/rawpmu/claimed_cpus; do sleep 0.1; done"
)
ENDLESS = re.compile(r"rawpmu top|--interval")
# Those are stopped once they have a handler for SIGTERM, or have ended.
UNTIL_STOPPED = """ &
while grep -Eqs '^(SigCgt:.*[4-7c-f]...$|State:.Z)' /proc/$!/status; [ $? = 1 ]; do :; done
sleep 2; kill $!; wait $!
"""
# A short run in the lab has too few samples, and its builds are too noisy to pass a gate for sure.
# On a busy host a change of events can outlast ctl's patience.
MAY_BE_INCONCLUSIVE = re.compile(r"rawpmu (profile|diff|ctl .* -e)")


def needs_process(command):
    return re.search(r"PID|rawpmu (top|ctl)|--all", command)


def as_typed(command):
    command = command.replace("PID", "$(cat /run/pid)")
    if "old.rawpmu" in command:
        command = f"cp new.rawpmu old.rawpmu; {command}"
    return f"cd /run/reader; {command}{UNTIL_STOPPED if ENDLESS.search(command) else ''}"


class Manual(Case):
    def test_every_block_has_a_test_or_says_that_it_has_none(self):
        known = {"", "checkout", "packages", "source", "load", "use", "untested"}
        self.assertEqual({label for label, _ in manual.blocks()}, known)
        for page in manual.PAGES:
            for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        ((_, python),) = manual.blocks("python")
        self.assertIn(python, (EXAMPLES / "read_stat.py").read_text())

    def test_commands_on_a_host_and_other_languages(self):
        link = [f"-L{BUILD}", "-o"]
        self.succeed(
            "rustc", "-O", "-D", "warnings", EXAMPLES / "span.rs", *link, self.scratch / "rust"
        )
        typed = sorted(manual.commands(""), key=lambda command: "diff" in command)
        alone = {line: as_typed(line) for line in typed if not needs_process(line)}
        beside = {line: as_typed(line) for line in typed if needs_process(line)}
        pinned = "LD_LIBRARY_PATH=$BUILD taskset -c 1"
        languages = {
            "rust": f"{pinned} ./rust",
            "python": f"{pinned} python3 -S {EXAMPLES}/span.py",
        }
        results = self.in_lab(
            "sapphirerapids",
            {"prepare": PREPARE} | alone | languages | {"start": START} | beside | {"stop": STOP},
        )
        for line in typed:
            with self.subTest(line):
                inconclusive = MAY_BE_INCONCLUSIVE.match(line) and results[line].returncode == 4
                self.output(results[line], 4 if inconclusive else os.EX_OK)
        self.assertRegex(
            self.output(results["rust"]), r"Some\((1[89]|2[0-2])\) instr.*backend module"
        )
        counts = re.findall(r"(\d+) instructions", self.output(results["python"]))
        self.assertGreater(int(counts[1]), 20000)
        self.assertIn("backend module", results["python"].stdout)
