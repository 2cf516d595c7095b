# SPDX-License-Identifier: MIT
"""Uncore events and memory bandwidth, beside perf stat.

AMD's are counted on the emulated uncore. Intel's are only encoded, for a made-up tree of PMUs.
"""

import csv
import json
import re

from guest import SAPPHIRE_RAPIDS, SKYLAKE, TWO_SOCKETS, ZEN4, GuestCase, on, slow

MIB = 16
LINES = MIB << 14
# What else the guest runs in user mode, the tools included, moves a few thousand lines.
SLACK = LINES // 25
COPY = "cp $BUILD/tests/programs/stream /run"
AS_USER = "setpriv --reuid 1 --regid 1 --clear-groups"
DEVICES = "/sys/bus/event_source/devices"

COMMON = {"event": "config:0-7", "umask": "config:8-15", "thresh": "config:24-31"}
INTEL_PMUS = {
    "imc": COMMON,
    "m3upi": COMMON,
    "irp": COMMON,
    "cha": COMMON | {"umask": "config:8-15,32-63"},
    "m2m": COMMON | {"umask": "config:8-15,32-63"},
    "upi": COMMON | {"umask": "config:8-15,32-63"},
    "iio": COMMON | {"ch_mask": "config:36-47", "fc_mask": "config:48-50"},
}


def stream(how, cpu=3):
    return f"taskset -c {cpu} /run/stream {how} {MIB}"


def made_up_tree():
    """Shell commands that put Intel's PMUs beside the real ones. The kernel knows none of them."""
    lines = ["mkdir /run/pmus", f"for p in {DEVICES}/*; do ln -s $(realpath $p) /run/pmus; done"]
    for number, (name, formats) in enumerate(INTEL_PMUS.items(), 1000):
        pmu = f"/run/pmus/uncore_{name}_0"
        lines.append(f"mkdir -p {pmu}/format; echo {number} >{pmu}/type; echo 0 >{pmu}/cpumask")
        lines += [f"echo {bits} >{pmu}/format/{term}" for term, bits in formats.items()]
    return "\n".join([*lines, f"mount --bind /run/pmus {DEVICES}"])


def configs_that_perf_opens(log):
    """The config and config1 of each uncore event, in the order of the output of perf stat -vv."""
    for attr in log.split("perf_event_attr:")[1:]:
        fields = dict(re.findall(r"(?m)^  (type|config|\{ bp_addr, config1 \}) +(\w+)", attr))
        if int(fields.get("type", "0")) >= 1000:
            yield tuple(int(fields.get(key, "0"), 0) for key in ("config", "{ bp_addr, config1 }"))


def rows(result):
    return list(csv.reader(line for line in result.stderr.splitlines() if line[:1] not in "#"))


class Uncore(GuestCase):
    def report(self, arguments):
        result = self.shell(f"{COPY}; rawpmu stat --json -o report {arguments}")
        self.output(result)
        return json.loads((self.scratch / "report").read_text())

    @on(TWO_SOCKETS)
    def test_agrees_with_perf(self):
        events = "-e umc_cas_cmd.rd,amd_umc/umc_cas_cmd.wr/,l3_lookup_state.l3_miss"
        # For each way to group: how many fields come before the count.
        for where, labels in {"-a": 0, "-a --per-socket": 2, "-a -A": 1, "-C 3": 0}.items():
            command = f"stat -x, {where} {events} {stream('write')}"
            done = self.in_guest({t: f"{COPY}; {t} {command}" for t in ("perf", "rawpmu")})
            theirs, ours = rows(done["perf"]), rows(done["rawpmu"])
            self.assertEqual(len(ours), len(theirs), where)
            self.assertGreater(max(int(row[labels]) for row in ours), LINES // 3, where)
            for their, our in zip(theirs, ours, strict=True):
                self.assertEqual(len(our), len(their), where)
                self.assertEqual(our[:labels], their[:labels], where)
                self.assertEqual(our[labels + 1 : labels + 3], their[labels + 1 : labels + 3])
                self.assertAlmostEqual(int(our[labels]), int(their[labels]), delta=SLACK, msg=where)

    @on(TWO_SOCKETS)
    def test_bandwidth_is_the_bytes_of_each_socket(self):
        for how, cpu, expected in [
            ("read", 1, {"S0": (LINES, 0), "S1": (0, 0)}),
            ("write", 3, {"S0": (0, 0), "S1": (LINES, LINES)}),
        ]:
            report = self.report(f"-M memory-bandwidth {stream(how, cpu)}")
            self.assertEqual([group["name"] for group in report["groups"]], list(expected))
            for group in report["groups"]:
                rates = {metric["name"]: metric["value"] for metric in group["metrics"]}
                self.assertEqual(list(rates), ["memory-read-bandwidth", "memory-write-bandwidth"])
                for rate, lines in zip(rates.values(), expected[group["name"]], strict=True):
                    moved = rate * report["elapsed_seconds"] / 64
                    self.assertAlmostEqual(moved, lines, delta=SLACK, msg=(how, group["name"]))

    @on(TWO_SOCKETS)
    def test_counts_beside_the_module(self):
        report = self.report(f"--pin 3 -e instructions:u,umc_cas_cmd.wr /run/stream write {MIB}")
        counts = {row["event"]: row["value"] for row in report["groups"][0]["counters"]}
        self.assertEqual(report["backend"], "module")
        self.assertGreater(counts["instructions:u"], 3 * LINES)
        self.assertAlmostEqual(counts["umc_cas_cmd.wr"], LINES, delta=SLACK)
        self.assertIn("usually a whole socket", str(report["notes"]))

    @on(TWO_SOCKETS)
    def test_more_events_than_counters_are_scaled_and_say_so(self):
        report = self.report(f"-C 0 -e {','.join(['umc_mem_clk'] * 6)} sleep 0.5")
        for counter in report["groups"][0]["counters"]:
            self.assertTrue(counter["scaled"])
            self.assertLess(counter["coverage"], 0.9)
        self.assertIn("multiplexed", str(report["notes"]))

    @on(TWO_SOCKETS)
    def test_warns_before_it_interrupts_an_isolated_cpu(self):
        count = "awk '/Function call/ { print $4 }' /proc/interrupts"
        done = self.in_guest(
            {
                where: f"{count}; rawpmu stat -x, {where} -M memory-bandwidth "
                f"sh -c 'echo running >&2'; {count}"
                for where in ("-C 1", "-a")
            }
        )
        before, after = self.output(done["-a"]).split()
        self.assertRegex(done["-a"].stderr, r"\A# warning: .* isolated CPU 2 .*\nrunning\n")
        self.assertGreater(int(after), int(before))
        before, after = self.output(done["-C 1"]).split()
        self.assertNotIn("isolated", done["-C 1"].stderr)
        self.assertEqual(after, before)

    @on(TWO_SOCKETS)
    def test_refusals(self):
        cases = {
            f"{AS_USER} rawpmu stat -M memory-bandwidth true": (3, "perf_event_paranoid=0"),
            f"{AS_USER} rawpmu stat -e umc_cas_cmd.rd true": (3, "perf_event_paranoid=0"),
            "rawpmu stat -C 1 -e amd_umc_2/umc_cas_cmd.rd/ true": (2, "serves none of the CPUs"),
            "rawpmu stat -a -e amd_umc/event=0x100/ true": (2, "too wide for the 8 bits"),
            "rawpmu stat -a -e umc_cas_cmd.rd:u true": (0, "<not supported>"),
            "rawpmu plan -M memory-bandwidth": (2, "only `rawpmu stat` counts it"),
        }
        for command, result in self.in_guest({command: command for command in cases}).items():
            self.output(result, cases[command][0])
            self.assertIn(cases[command][1], result.stdout + result.stderr)

    @on(TWO_SOCKETS)
    def test_list_shows_them(self):
        (cpu,) = json.loads(self.output(self.shell("rawpmu list --json")))["cpus"]
        events = {event["name"]: event for event in cpu["stat_events"]}
        metrics = {metric["name"]: metric for metric in cpu["metrics"]}
        self.assertEqual(events["umc_cas_cmd.wr"]["config"], "0x20a")
        self.assertEqual(events["l3_lookup_state.l3_miss"]["pmu"], "amd_l3")
        self.assertIn("msr/tsc/", events)
        self.assertTrue(metrics["memory-read-bandwidth"]["stat_only"])
        self.assertFalse(metrics["ipc"]["stat_only"])

    @on(ZEN4)
    def test_without_the_driver_it_says_which_to_load(self):
        result = self.shell("rawpmu stat -M memory-bandwidth true")
        self.output(result, 3)
        self.assertIn("no PMU amd_umc: try `sudo modprobe amd_uncore`", result.stderr)

    @slow
    @on(SKYLAKE, SAPPHIRE_RAPIDS)
    def test_intels_encodings_are_perfs(self):
        listed = self.output(self.shell(f"{made_up_tree()}\nrawpmu list --json unc_"))
        (cpu,) = json.loads(listed)["cpus"]
        ours = {
            event["name"]: (int(event["config"], 0), int(event["config1"], 0))
            for event in cpu["stat_events"]
            if event["config"]
        }
        self.assertGreater(len(ours), 1000)
        self.assertIn("unc_m_cas_count.rd", ours)
        perf = self.shell(f"{made_up_tree()}\nperf stat -vv -C 0 -e {','.join(ours)} true")
        self.assertEqual(set(configs_that_perf_opens(perf.stderr)), set(ours.values()))
