# SPDX-License-Identifier: MIT
"""Our reading of CPUID and of the tables, held to the cpuid tool's and to perf's."""

import json
import random
import re

from guest import ZEN4, GuestCase, Machine, on, slow_on
from support import BUILD

SAMPLE = 16
# Each profile's table, and what perf calls the PMU of each of the guest's CPUs.
PROFILES = {
    "skylake": ("skylakex", ["cpu"]),
    "sapphirerapids": ("sapphirerapids", ["cpu"]),
    "zen3": ("amdzen3", ["cpu"]),
    "zen4": ("amdzen4", ["cpu"]),
    "alderlake": ("alderlake", ["cpu_core", "cpu_atom"]),
    "arrowlake": ("arrowlake", ["cpu_core", "cpu_atom"]),
}


def sample_names(table, unit):
    """Core events, but for those that need PEBS, AnyThread or a value that they do not give."""
    names = [
        entry["EventName"].lower()
        for path in sorted((BUILD / "events" / table).glob("*.json"))
        for entry in json.loads(path.read_text())
        if isinstance(entry, dict)
        and entry.get("EventName", "OFFCORE_RESPONSE") != "OFFCORE_RESPONSE"
        and entry.get("Unit", "cpu") == unit
        and entry.get("EventCode", "").lower() != "0xcd"
        and entry.get("MSRIndex") != "0x3F6"
        and "AnyThread" not in entry
    ]
    return random.Random(table).sample(names, SAMPLE)


def perf_configs(text):
    """config and config1 of each attribute that `perf stat -vv` printed."""
    configs = []
    for block in text.split("perf_event_attr:")[1:]:
        block = block.split("-----")[0]
        found = [re.search(rf"\b{key}\b[ }}]+(\w+)", block) for key in ("config", "config1")]
        configs.append(tuple(int(match[1], 0) if match else 0 for match in found))
    return configs


def decoded_counters(text):
    """The numbers of programmable and fixed counters, from the cpuid tool's own words."""

    def number(label):
        match = re.search(rf"{label}\s+= (\w+)", text)
        return match and int(match[1], 0)

    if number("general counters bitmap"):
        return number("general counters bitmap").bit_count(), number(
            "fixed counters bitmap"
        ).bit_count()
    if number("number of counters per logical processor"):
        return number("number of counters per logical processor"), number(
            "number of contiguous fixed counters"
        )
    extended = re.search(r"core performance counter extensions\s+= true", text)
    return number("number of core perf ctrs") or (6 if extended else 4), 0


class Encodings(GuestCase):
    @slow_on(ZEN4)
    @on(*map(Machine, PROFILES))
    def test_counters_and_a_sample_of_events(self):
        profile = self.guest.machine.profile
        table, units = PROFILES[profile]
        samples = [sample_names(table, unit) for unit in units]
        commands = {"dump": "cpuid -r", "plan": "rawpmu plan --json"}
        for cpu, unit in enumerate(units):
            # On a hybrid, perf's own probing cuts into what it prints for the first event.
            names = ",".join(f"{unit}/{name}/" for name in ["cycles", *samples[cpu]])
            commands["decoded", cpu] = f"taskset -c {cpu} cpuid -1"
            commands["perf", cpu] = f"perf stat -vv -e {names} taskset -c {cpu} true"
        results = self.in_guest(commands)

        live = json.loads(self.output(results["plan"]))["cpus"]
        dump = self.file("dump", self.output(results["dump"]))
        self.assertEqual(self.json("plan", "--cpuid", dump)["cpus"], live)

        for cpu, unit in enumerate(units):
            counters = decoded_counters(self.output(results["decoded", cpu]))
            # The tool reports leaf 0xA as it is, without the P-core's two and one more.
            if (profile, unit) == ("alderlake", "cpu_core"):
                counters = (counters[0] + 2, counters[1] + 1)
            self.assertEqual((live[cpu]["programmable"], len(live[cpu]["fixed"])), counters)

            # perf's status is no use: it fails when an event never got a counter.
            theirs = perf_configs(results["perf", cpu].stderr)
            (listed,) = self.json("list", "--cpuid", dump, "--cpu", cpu)["cpus"]
            ours = {
                event["name"]: (int(event["config"], 0), int(event["extra_value"] or "0", 0))
                for event in listed["events"]
                if event["config"]
            }
            for name in samples[cpu]:
                self.assertIn(ours[name], theirs, name)
