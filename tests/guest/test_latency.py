# SPDX-License-Identifier: MIT
"""Miss latency and bytes. In the model a miss takes 12 cycles, and 150 more if memory serves it."""

import json

from guest import ARROW_LAKE, SAPPHIRE_RAPIDS, SKYLAKE, ZEN3, ZEN4, GuestCase, Machine, on, slow

LEVELS = "$BUILD/tests/programs/levels"
NEAR, FAR, BYTES = 12, 162, 64 * 64


class Latency(GuestCase):
    def check_near(self, found, expected):
        """The loop's own state and stack can miss too, among the 64 lines."""
        for value, right in zip(found, expected, strict=True):
            self.assertAlmostEqual(value, right, delta=max(right / 16, 0.01), msg=found)

    def spans(self, events, *metrics, cpu=1):
        result = self.shell(f"OWN_EVENTS={events} taskset -c {cpu} {LEVELS} 1 {' '.join(metrics)}")
        return [float(word) for word in self.output(result).split()]

    @on(ZEN4, ZEN3, SAPPHIRE_RAPIDS, Machine("broadwell"), SKYLAKE)
    def test_a_span_a_pass_and_stat(self):
        self.check_near(self.spans("@latency", "l1d-miss-latency"), [NEAR, FAR])

        self.output(self.shell(f"rawpmu record -e @latency --cpu 1 --ring 1 {LEVELS} 300"))
        (region,) = self.json("report", self.scratch / "capture.rawpmu")["regions"]
        self.assertEqual(
            region["streams"][0]["events"][:4],
            ["cycles", "instructions", "L1-dcache-miss-cycles", "L1-dcache-fills"],
        )
        rows = [{m["name"]: m["value"] for m in r["metrics"]} for r in [region, *region["stages"]]]
        self.check_near([row["l1d-miss-latency"] for row in rows], [(NEAR + FAR) / 2, NEAR, FAR])

        stat = f"rawpmu stat --pin 1 --json -o stat -M l1d-miss-latency:u {LEVELS} 1000"
        self.output(self.shell(stat))
        (metric,) = json.loads((self.scratch / "stat").read_text())["groups"][0]["metrics"]
        self.assertTrue(60 < metric["value"] < 100, metric)

    @slow
    @on(ZEN4, SAPPHIRE_RAPIDS)
    def test_a_report_gives_the_bytes_of_one_pass(self):
        self.output(self.shell(f"rawpmu record -e @latency --cpu 1 --ring 1 {LEVELS} 300"))
        (region,) = self.json("report", self.scratch / "capture.rawpmu")["regions"]
        near, far = ({m["name"]: m["value"] for m in s["metrics"]} for s in region["stages"])
        self.check_near([near["bytes-from-l2"], far["bytes-from-memory"]], [BYTES, BYTES])
        self.assertLess(near["bytes-from-memory"], 64)
        self.check_near([far["misses-in-parallel"]], [1])

    @slow
    @on(SKYLAKE)
    def test_the_outer_levels_on_intel(self):
        events = [f"offcore_requests{kind}.demand_data_rd" for kind in ("", "_outstanding")]
        events += [name.replace(".", ".l3_miss_") for name in events]
        found = self.spans(",".join(events), "l2-miss-latency", "llc-miss-latency")
        self.check_near([found[0], found[1], found[3]], [NEAR, FAR, FAR - NEAR])

    @on(ZEN3)
    def test_perf_does_not_merge_the_pair_so_it_gives_no_latency(self):
        perf = "RAWPMU_BACKEND=perf OWN_EVENTS=@latency"
        results = self.in_guest(
            {
                "preset": f"{perf} taskset -c 1 {LEVELS} 1 l1d-miss-latency",
                "named": "$BUILD/tests/programs/counts perf 1 ls_alloc_mab_count",
                "stat": "rawpmu stat --json -o stat -M l1d-miss-latency true",
            }
        )
        self.assertEqual(self.output(results["preset"]).split(), ["nan", "nan"])
        self.assertIn("merged pair", results["preset"].stderr)
        self.assertIn("merged pair", self.output(results["named"], 3))
        stat = json.loads((self.scratch / "stat").read_text())
        self.assertIsNone(stat["groups"][0]["metrics"][0]["value"])
        self.assertIn("merged pair", " ".join(stat["notes"]))

    @on(ARROW_LAKE)
    def test_only_the_big_cores_of_a_hybrid_have_it(self):
        self.output(self.shell("echo 0 >/proc/sys/kernel/nmi_watchdog"))
        self.addCleanup(self.shell, "echo 1 >/proc/sys/kernel/nmi_watchdog")
        self.check_near(self.spans("@latency", "l1d-miss-latency", cpu=0), [NEAR, FAR])
        small = self.shell(f"OWN_EVENTS=@latency taskset -c 1 {LEVELS} 1 l1d-miss-latency")
        self.assertEqual(self.output(small).split(), ["nan", "nan"])
        self.assertIn("Skymont has no event for L1-dcache-miss-cycles", small.stderr)
