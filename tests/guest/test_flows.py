# SPDX-License-Identifier: MIT
"""Pipelines through the module, with each thread on a CPU of its own."""

from guest import GuestCase, Machine, on

PIPELINE_OPTIONS = ("--cpus=4", "--shared-tsc")
MACHINES = [Machine(profile, options=PIPELINE_OPTIONS) for profile in ("skylake", "zen4")]
RECORD = "rawpmu record -e @tail --ring 1 --cpu first=1,middle=2,last=3"


class Flows(GuestCase):
    @on(*MACHINES)
    def test_a_stall_is_blamed_on_queueing_behind_its_cache_misses(self):
        for kind in ("threads", "processes"):
            self.output(self.shell(f"{RECORD} $BUILD/tests/programs/relay {kind} misses 600"))
            capture = self.scratch / "capture.rawpmu"
            (flow,) = self.json("explain", capture, "--flow", "first,middle,last")["regions"]
            threads = [(x["thread"], x["cpu"], x["backend"]) for x in flow["streams"]]
            wanted = [("first", 1, "module"), ("middle", 2, "module"), ("last", 3, "module")]
            self.assertEqual(threads, wanted)
            cause = flow["causes"][0]
            self.assertEqual((cause["cause"], cause["stage"]), ("queueing", "wait:middle"), cause)
            found = [cause["queue"][key] for key in ("behind", "tag", "cause", "stage")]
            self.assertEqual(found, ["slow-pass", 288, "data-misses", "act"], cause)
