# SPDX-License-Identifier: MIT
"""What explain and profile must say of the test programs, from a recording or from a live run."""

from support import Case, shares

# For each fault of programs/planted: the cause that explain must rank first, and its stage.
PLANTED = {
    "work": ("instructions", 0),
    "data": ("data-misses", 1),
    "code": ("instruction-misses", 2),
    "branch": ("mispredictions", 1),
    "fault": ("page-faults", 0),
    "syscall": ("kernel", 2),
    "none": (None, 0),
}
STAGES = ["first", "second", "third"]
# For each fault of programs/patterned: the pattern or the cause that explain must name.
PATTERNED = {
    "type": "value",
    "warm-up": "warm-up",
    "idle": "after-idle",
    "periodic": "periodic",
    "preemption": "preemption",
    "none": None,
}


def named_in(region):
    """The causes and patterns that explain names. The host's timer tick goes by its own name."""
    causes = {found["cause"] for found in region["causes"]} - {"unexplained"}
    return causes | {
        "tick" if "timer tick" in found["text"] else found["pattern"]
        for found in region["patterns"]
    }


def leader(report, column=0):
    by_name = shares(report, column)
    return max(by_name, key=by_name.get)


class Verdicts(Case):
    def check_cause(self, capture, fault):
        """Returns what explain said of the region."""
        cause, stage = PLANTED[fault]
        (region,) = self.json("explain", capture)["regions"]
        first = [(found["cause"], found["stage"]) for found in region["causes"][:1]]
        self.assertEqual(first, [(cause, STAGES[stage])] if cause else [], region["causes"])
        return region

    # The rest take a profile of programs/hotspots, in the mode that they name.

    def check_split(self, report):
        self.assertEqual([leader(report, 0), leader(report, 1)], ["compute", "wander"])
        self.assertTrue(shares(report, 1, "above_cycles")["wander"])
        self.assertFalse(shares(report, 1, "above_cycles")["compute"])

    def check_rare_tail(self, report):
        self.assertEqual(leader(report), "rare")
        self.assertTrue(shares(report, key="above_typical")["rare"])
        self.assertNotIn("between_passes", shares(report))

    def check_even_tail(self, report):
        self.assertNotIn("between_passes", shares(report))
        self.assertFalse(any(shares(report, key="above_typical").values()))
        self.assertAlmostEqual(
            shares(report)["compute"], shares(report, key="typical_share")["compute"], delta=0.2
        )
