# SPDX-License-Identifier: MIT
"""Captures for the tests of the Python package, and what the command says of them."""

import contextlib
import csv
import doctest
import io
import random
import warnings

import captures
import manual
import rawpmu
from captures import attach, record
from support import BUILD, Case

HOUR = 3600 * 10**9
MIDNIGHT = 1_800_057_600 * 10**9  # The start of 2027-01-16, in UTC.
TEXTS = ("region", "flags")
INTERRUPTED, MIGRATED = 1 << 22, 1 << 54


def starting_at(unix_ns, **description):
    return {"start.tsc": 0, "start.unix_ns": unix_ns, **description}


def varied(host="h"):
    """Two regions, with every kind of column and every kind of unknown value."""
    book = starting_at(
        MIDNIGHT, region="book", host=host, stages=["match", "Risk"], events=["cycles"]
    )
    book["values"] = ["type", "order"]
    send = starting_at(MIDNIGHT, region="send", host=host, events=["instructions"])
    words = [0, 0, INTERRUPTED, MIGRATED] * 25
    books = [
        attach(
            record(2**64 - 1 - i, [[100 + i, 7], [50, i]], word, start=1000 * i),
            [i % 3 or None, 2**62 + i],
            MIDNIGHT + 1000 * i - 1 if i % 2 else None,
        )
        for i, word in enumerate(words)
    ]
    sends = [record(2**64 - 1 - i, [[30, 9]], start=1000 * i + 500) for i in range(100)]
    return captures.regions((book, books), (send, sends))


def hour_of_passes(start, seed, count=3000, **description):
    """A stream with a long tail, whose times seldom repeat there."""
    times = random.Random(seed)
    counts = [40] * len(description.get("events", ()))
    records = [
        record(i, [[int(200 * times.paretovariate(1.5)), *counts]], start=10**6 * i)
        for i in range(count)
    ]
    return starting_at(start, **{"region": "tick-to-trade", **description}), records


class PackageCase(Case):
    """A warning that a test does not expect is an error."""

    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", rawpmu.CaptureWarning)

    def allow_warnings(self):
        warnings.simplefilter("ignore", rawpmu.CaptureWarning)

    def exported(self, *arguments):
        """The CSV export's rows, with the values that Arrow should have."""
        rows = csv.DictReader(io.StringIO(self.rawpmu("export", *arguments)))
        return [
            {key: text if key in TEXTS else int(text) if text else None for key, text in x.items()}
            for x in rows
        ]

    def record(self, name, *options, passes=20000):
        """A real recording of the region tick-to-trade, on the time backend."""
        program = [BUILD / "tests/programs/writer", "count", passes, "tick-to-trade"]
        settings = {"RAWPMU_BACKEND": "time", "RAWPMU_RING_DIR": str(self.scratch)}
        self.rawpmu(
            "record", *options, "-o", f"{self.scratch}/{name}", "--", *program, env=settings
        )
        return self.scratch / name

    def run_examples(self, label, names):
        """Runs the manual's pycon blocks that have this label, among the stored recordings."""
        self.allow_warnings()
        manual.unpack_stored(self.scratch)
        text = "\n".join(text for its_label, text in manual.blocks("pycon") if its_label == label)
        examples, faults = doctest.DocTestParser().get_doctest(text, names, label, None, 0), []
        with contextlib.chdir(self.scratch):
            result = doctest.DocTestRunner().run(examples, out=faults.append)
        self.assertGreater(result.attempted, 0)
        self.assertFalse(result.failed, "".join(faults))
