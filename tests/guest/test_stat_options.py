# SPDX-License-Identifier: MIT
"""The same command lines through stat and perf stat, on the emulated PMU."""

import json
import re

from guest import QUIET_SKYLAKE, QUIET_ZEN4, GuestCase, on, slow

SPIN = "$BUILD/tests/programs/spin"
EVENTS = "-e instructions:u,task-clock"
STEERED = """sh -c '/run/spin 10; echo enable >/run/ctl; head -c5 /run/ack; /run/spin 40;
    echo disable >/run/ctl; head -c5 /run/ack; /run/spin 20'"""
# The kernel hands the controller perf_event down only once some other controller is handed down.
CGROUPS = f"""cp {SPIN} /run; mkdir /run/groups; mount -t cgroup2 none /run/groups
    echo +pids >/run/groups/cgroup.subtree_control; mkdir -p /run/groups/a /run/groups/b"""
IN_CGROUPS = """sh -c 'echo $$ >/run/groups/a/cgroup.procs; /run/spin 20;
    echo $$ >/run/groups/b/cgroup.procs; exec /run/spin 40'"""
# perf adds variables, which a program's loader then reads. With --null it counts nothing itself.
IN_PERFS_ENVIRONMENT = "perf stat --null -o /dev/null"
MODES = [
    "true",
    "-r2 true",
    "-aA true",
    *(f"-a --per-{way} true" for way in ("core", "cluster", "die", "socket", "node", "cache")),
    "-a --per-cache=L2 true",
    "-aA -I50 --interval-count 2 --summary",
    "--per-core -I50 --interval-count 1 --summary --no-csv-summary",
    "-D -1 true",
]


def shape(text):
    """Without the figures, and without the ratios, which are each tool's own."""
    rows = [line for line in text.splitlines() if re.search("instructions:u|task-clock", line)]
    rows = [re.sub(r', "metric-value.*}|,[\d.]*,[a-zA-Z ]*$', "", row).rstrip("}") for row in rows]
    return [re.sub(r"(?<![\w-])\d+(?=[,.\"])", "9", re.sub(r"\.\d+", figures, row)) for row in rows]


def figures(match):
    return "." + "9" * len(match[0][1:])


class StatOptions(GuestCase):
    def both(self, lines, before="", launcher=""):
        """For each command line, what perf and what rawpmu printed. `launcher` starts rawpmu."""
        tools = {"perf": "perf", "rawpmu": f"{launcher} rawpmu"}
        commands = {(tool, line): f"{tools[tool]} stat {line}" for line in lines for tool in tools}
        results = self.in_guest({"before": before or "true", **commands})
        for result in results.values():
            self.output(result)
        return {x: (results["perf", x].stderr, results["rawpmu", x].stderr) for x in lines}

    def counts(self, text):
        return [int(count) for count in re.findall(r"^(\d+),,instructions", text, re.MULTILINE)]

    @slow
    @on(QUIET_SKYLAKE)
    def test_fields_and_json_have_perfs_shape(self):
        lines = [f"{form} {EVENTS} {mode}" for form in ("-x,", "-j") for mode in MODES]
        for line, (theirs, ours) in self.both(lines).items():
            with self.subTest(line):
                self.assertTrue(shape(theirs))
                self.assertEqual(shape(ours), shape(theirs))
                if line.startswith("-j"):
                    for row in ours.splitlines():
                        self.assertTrue(row.startswith("# ") or json.loads(row))

    @on(QUIET_SKYLAKE)
    def test_modes_and_inheritance_count_as_in_perf(self):
        lines = [f"-x, --all-user -e instructions {more} {SPIN} 5" for more in ("", "-i")]
        lines[1] += " family"
        (plain, our_plain), (alone, our_alone) = self.both(
            lines, launcher=IN_PERFS_ENVIRONMENT
        ).values()
        self.assertEqual(self.counts(our_plain), self.counts(plain))
        self.assertAlmostEqual(*self.counts(our_alone), *self.counts(alone), delta=1000)
        self.assertAlmostEqual(*self.counts(our_alone), 5e6, delta=5e5)

    @slow
    @on(QUIET_SKYLAKE, QUIET_ZEN4)
    def test_control_steers_perfs_counters_and_the_modules(self):
        control = "-x, -D -1 --control fifo:/run/ctl,/run/ack -e instructions:u"
        lines = [f"{control} {STEERED}", f"{control} -C 1 taskset -c 1 {STEERED}"]
        for theirs, ours in self.both(lines, f"cp {SPIN} /run; mkfifo /run/ctl /run/ack").values():
            self.assertAlmostEqual(*self.counts(ours), *self.counts(theirs), delta=2e5)
            self.assertAlmostEqual(*self.counts(ours), 40e6, delta=1e6)

    @slow
    @on(QUIET_SKYLAKE)
    def test_rounds_take_turns_after_a_late_start(self):
        events = ",".join(["branches:u"] * 9)
        control = "--pin 1 -x, -D -1 --control fifo:/run/ctl,/run/ack"
        spins = STEERED.replace("spin 40", "spin 400")
        result = self.shell(
            f"cp {SPIN} /run; mkfifo /run/ctl /run/ack; rawpmu stat {control} -e {events} {spins}"
        )
        counts = re.findall(r"^(\d+),,branches", result.stderr, re.MULTILINE)
        self.assertEqual(len(counts), 9, result.stderr)
        for count in counts:
            self.assertAlmostEqual(int(count), 40e6, delta=20e6)

    @slow
    @on(QUIET_SKYLAKE)
    def test_cgroups_count_as_in_perf(self):
        stat = "-x, -a -e instructions:u"
        lines = [f"{stat} -G b {IN_CGROUPS}", f"{stat} --for-each-cgroup a,b {IN_CGROUPS}"]
        for theirs, ours in self.both(lines, CGROUPS).values():
            self.assertEqual(shape(ours), shape(theirs))
            self.assertAlmostEqual(self.counts(ours)[-1], 40e6, delta=1e6)
            for our, their in zip(self.counts(ours), self.counts(theirs), strict=True):
                self.assertAlmostEqual(our, their, delta=their / 1000)

    @on(QUIET_SKYLAKE)
    def test_metrics_alone(self):
        stat = "rawpmu stat --metric-only -M ipc,branch-miss-ratio -C 1 -A"
        results = self.in_guest({form: f"{stat} {form} {SPIN} 1" for form in ("-x,", "-j")})
        self.assertRegex(
            results["-x,"].stderr, r"\Acpu,.*ipc,%  branch-miss-ratio,\nCPU1,[\d.]+,[\d.]+,\n#"
        )
        row = json.loads(results["-j"].stderr.splitlines()[0])
        self.assertEqual((row["cpu"], len(row)), ("1", 3))
