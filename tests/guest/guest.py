# SPDX-License-Identifier: MIT
"""Guests that boot once and are fed many tests, and how a test says which it needs."""

import dataclasses
import shlex
import subprocess
from pathlib import Path

from support import BUILD, ROOT, Case

LAB = ROOT / "tests/lab/run"
PRELUDE = Path(__file__).with_name("prelude.sh")
# For a guest that profiles: the symbols of its kernel and of libc are slow to read.
HIDE_SYMBOLS = "mount --bind /dev/null /proc/kallsyms; mount -t tmpfs none /usr/lib/debug"


@dataclasses.dataclass(frozen=True)
class Machine:
    """The settings of tests/lab/run with which a guest boots."""

    profile: str
    kernel: str = "newest"
    options: tuple[str, ...] = ()

    def __str__(self):
        return "/".join([self.profile, self.kernel, *(name.lstrip("-") for name in self.options)])


SKYLAKE, ZEN4 = Machine("skylake"), Machine("zen4")
# CPU 1 is isolated on these, and a program's TSC counts the model's cycles.
QUIET_SKYLAKE = Machine("skylake", options=("--modelled-tsc",))
QUIET_ZEN4 = Machine("zen4", options=("--modelled-tsc",))
SAPPHIRE_RAPIDS, ZEN3 = Machine("sapphirerapids"), Machine("zen3")
ALDER_LAKE, ARROW_LAKE = Machine("alderlake"), Machine("arrowlake")
# These kernels do not know these CPUs for hybrids, and use only the counters that all cores have.
ALDER_LAKE_ON_5_10, ARROW_LAKE_ON_6_1 = Machine("alderlake", "5.10"), Machine("arrowlake", "6.1")
# It has an uncore. CPU 2 is isolated, and as the first of its socket it owns that socket's PMUs.
TWO_SOCKETS = Machine("zen4", options=("--cpus=4", "--sockets=2", "--isolate=2"))
# The torture is after races, so its CPUs really run at once.
TORTURE = ("--parallel", "--cpus=3", "--timeout=3600")
RT_TORTURE = Machine("zen4", "rt", TORTURE)
# `make test` boots these, and `make test-all` every machine that a test names.
USUAL_MACHINES = [RT_TORTURE, SKYLAKE, QUIET_SKYLAKE, ZEN4, QUIET_ZEN4]
# `make test` has both vendors in ZEN4 and SKYLAKE, so a test of both quiet machines runs on one.
REPEATS = {QUIET_ZEN4: QUIET_SKYLAKE}


def on(*machines, last=False):
    """Runs the test on each machine. One that leaves its guest unfit for others is `last` in it."""

    def mark(test):
        test.machines, test.last = machines, last
        return test

    return mark


def slow(test):
    """Leaves the test to `make test-all`, even on the usual machines."""
    test.slow = True
    return test


def slow_on(*machines):
    """Leaves the test to `make test-all` on these machines. It goes above @on."""

    def mark(test):
        test.slow_on = machines
        return test

    return mark


class Guest:
    """It boots for the first script, and again only after the lab has seen a fault."""

    def __init__(self, machine):
        self.machine, self.lab = machine, None

    def run_script_in(self, folder):
        if not self.lab:
            settings = ["--cpu", self.machine.profile, "--kernel", self.machine.kernel]
            self.lab = subprocess.Popen(
                [LAB, *settings, *self.machine.options, "--each", "--", "sh", "script"],
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        print(folder, file=self.lab.stdin, flush=True)
        said = ""
        for line in self.lab.stdout:
            if line == "status 0\n":
                return
            said += line
            if line.startswith("status "):
                break
        self.stop()
        raise AssertionError(f"the lab failed:\n{said}")

    def stop(self):
        lab, self.lab = self.lab, None
        if lab:
            lab.communicate()


class GuestCase(Case):
    guest: Guest

    def in_guest(self, commands):
        """Runs {name: shell command} in order, as root, after prelude.sh.

        The commands share their mounts, /run and the module; the next call gets fresh ones.
        Returns each one's CompletedProcess.
        """
        script = f"export BUILD={shlex.quote(str(BUILD))}; . {shlex.quote(str(PRELUDE))}\n"
        for i, command in enumerate(commands.values()):
            script += f"({command}\n) >{i}.out 2>{i}.err; echo $? >{i}.status\n"
        self.file("script", script)
        self.guest.run_script_in(self.scratch)
        results = {}
        for i, name in enumerate(commands):
            status, out, err = (
                (self.scratch / f"{i}.{part}").read_text(errors="replace")
                for part in ("status", "out", "err")
            )
            results[name] = subprocess.CompletedProcess(name, int(status), out, err)
        return results

    def shell(self, command):
        return self.in_guest({command: command})[command]

    def relay_tap(self, command):
        """For a program that prints TAP: each of its tests is counted, and it must succeed."""
        result = self.shell(f"{command} 2>&1")
        print(result.stdout, end="")
        self.assertRegex(result.stdout, r"(?m)^ok \d")
        self.assertEqual(result.returncode, 0, command)
