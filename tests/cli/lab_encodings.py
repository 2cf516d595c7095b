# SPDX-License-Identifier: MIT
"""Our reading of CPUID and of the tables, held to the cpuid tool's and to perf's."""

import json
import random
import re

from support import Case

SAMPLE = 40
# What perf calls a PMU in sysfs, for each of the guest's two CPUs.
PROFILES = {
    "skylake": ["cpu"],
    "sapphirerapids": ["cpu"],
    "zen3": ["cpu"],
    "zen4": ["cpu"],
    "alderlake": ["cpu_core", "cpu_atom"],
    "arrowlake": ["cpu_core", "cpu_atom"],
}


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


class Encodings(Case):
    def check(self, profile):
        units = PROFILES[profile]
        commands = {"dump": "cpuid -r", "plan": "rawpmu plan --json"}
        for cpu, unit in enumerate(units):
            commands["decoded", cpu] = f"taskset -c {cpu} cpuid -1"
            commands["list", cpu] = f"rawpmu list --json --cpu {cpu}"
        first = self.in_lab(profile, commands)

        live = json.loads(self.output(first["plan"]))["cpus"]
        dump = self.file("dump", self.output(first["dump"]))
        self.assertEqual(self.json("plan", "--cpuid", dump)["cpus"], live)

        commands, samples = {}, {}
        for cpu, unit in enumerate(units):
            counters = decoded_counters(self.output(first["decoded", cpu]))
            # The tool reports leaf 0xA as it is, without the P-core's two and one more.
            if (profile, unit) == ("alderlake", "cpu_core"):
                counters = (counters[0] + 2, counters[1] + 1)
            self.assertEqual((live[cpu]["programmable"], len(live[cpu]["fixed"])), counters)

            (listed,) = json.loads(self.output(first["list", cpu]))["cpus"]
            usable = [e for e in listed["events"] if e["name"] == e["native"]]
            samples[cpu] = random.Random(profile).sample(usable, SAMPLE)
            names = ",".join(f"{unit}/{event['name']}/" for event in samples[cpu])
            commands[cpu] = f"perf stat -vv -e {names} taskset -c {cpu} true"
        for cpu, result in self.in_lab(profile, commands).items():
            self.output(result)
            theirs = perf_configs(result.stderr)
            for event in samples[cpu]:
                ours = (int(event["config"], 0), int(event["extra_value"] or "0", 0))
                self.assertIn(ours, theirs, event["name"])


for name in PROFILES:
    setattr(Encodings, f"test_{name}", lambda self, profile=name: self.check(profile))
