# SPDX-License-Identifier: MIT
"""What the package does without an Arrow library: errors, warnings, descriptions and explain."""

import gc
import os
import warnings

import captures
import manual
import rawpmu
from captures import record, regions
from made_up import MIDNIGHT, PackageCase, starting_at, varied

WARNED_HERE = (rawpmu.CaptureWarning, __file__)


def open_files():
    gc.collect()
    return len(os.listdir("/proc/self/fd"))


class Reading(PackageCase):
    def setUp(self):
        super().setUp()
        self.capture = self.file("varied.rawpmu", varied())

    def warnings_of(self, data, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            description = rawpmu.read(self.file("other.rawpmu", data), **options).description
        self.assertEqual([str(x.message) for x in caught], description["warnings"])
        self.assertEqual({(x.category, x.filename) for x in caught}, {WARNED_HERE})
        return description, "\n".join(description["warnings"])

    def test_the_description_agrees_with_report(self):
        described = rawpmu.read(self.capture).description
        self.assertEqual((described["complete"], described["loss_unknown"]), (True, False))
        reported = self.json("report", self.capture)["regions"]
        self.assertEqual([x["name"] for x in described["regions"]], ["book", "send"])
        for ours, theirs in zip(described["regions"], reported, strict=True):
            for key in ("name", "passes", "dropped", "abandoned", "unmatched", "emulated"):
                self.assertEqual(ours[key], theirs[key], key)
            (stream,), (its_stream,) = ours["streams"], theirs["streams"]
            shared = stream.keys() & its_stream.keys() - {"brand"}
            self.assertLessEqual({"build_id", "pid", "events", "pmu", "cpu"}, shared)
            self.assertEqual({k: stream[k] for k in shared}, {k: its_stream[k] for k in shared})
            self.assertEqual((stream["host"], stream["build_id"]), ("h", None))

    def test_bad_input_is_named(self):
        for reason, options in {
            "has no region 'nope'; it has book, send": {"region": "nope"},
            "has no region 'feed'": {"flow": ["feed", "book"]},
            "where 'ns >': ": {"where": "ns >"},
            "is named 'colour'; there are": {"where": "colour == 1"},
            "matches ns > 1s": {"where": "ns > 1s"},
            "field 'x=y': a field is like": {"field": "x=y"},
            "no message of .* has a pass in every region": {"flow": "send,book"},
            "'teatime'": {"from_": "teatime"},
        }.items():
            with self.subTest(reason), self.assertRaisesRegex(rawpmu.Error, reason):
                rawpmu.read(self.capture, **options)
        (self.scratch / "empty").mkdir()
        for reason, paths in {
            "cannot open .*absent: No such file": self.scratch / "absent",
            "is not a rawpmu capture": self.file("text", "some text, which is long enough"),
            "has no file named": self.scratch / "empty",
            "no pass was recorded": self.file("none", captures.header(2) + captures.END),
            "no capture was named": [],
        }.items():
            with self.subTest(reason), self.assertRaisesRegex(rawpmu.Error, reason):
                rawpmu.read(paths)
        with self.assertRaisesRegex(ValueError, "NUL"):
            rawpmu.read(self.capture, region="book\0s")

    def test_losses_warn(self):
        description, text = self.warnings_of(varied()[: -len(captures.END)])
        self.assertEqual((description["complete"], description["loss_unknown"]), (False, True))
        self.assertIn("has no end", text)

        start = captures.header() + captures.stream()
        one = [record(0, [[5]])]
        lost = captures.chunk(7, 0, b"a ring went away\n")
        description, text = self.warnings_of(start + captures.passes(one) + lost + captures.END)
        self.assertEqual(description["losses"], ["a ring went away"])
        self.assertIn("lacks an unknown number of passes: a ring went away", text)

        description, text = self.warnings_of(start + captures.passes(one, dropped=7) + captures.END)
        self.assertEqual(description["regions"][0]["dropped"], 7)
        self.assertIn("7 passes of path were dropped", text)

    def test_what_is_left_out_or_unreal_warns(self):
        self.assertIn("for lack of 'type': send", self.warnings_of(varied(), where="type > 0")[1])
        first = starting_at(MIDNIGHT, region="a", pmu="emulated"), [record(1, [[5]], start=10)]
        second = {"region": "b"}, [record(tag, [[5]], start=100 * tag) for tag in (1, 2)]
        description, text = self.warnings_of(regions(first, second), flow="a,b")
        self.assertIn("no earlier pass of a has their tag: 1 of 2 passes of b", text)
        self.assertIn("the CPU is emulated", text)
        self.assertTrue(description["regions"][0]["emulated"])

    def test_files_close_with_the_last_user(self):
        before = open_files()
        with rawpmu.read(self.capture) as passes:
            capsule = passes.__arrow_c_stream__()
        self.assertEqual(open_files(), before + 1)
        del capsule
        self.assertEqual(open_files(), before)
        with self.assertRaisesRegex(ValueError, "closed"):
            passes.__arrow_c_stream__()

    def test_a_capsule_that_is_freed_by_an_exception_leaves_that_alone(self):
        before = open_files()
        with self.assertRaises(ZeroDivisionError):
            print(rawpmu.read(self.capture).__arrow_c_stream__(), 1 // 0)
        self.assertEqual(open_files(), before)


class Explaining(PackageCase):
    def test_it_gives_the_commands_json(self):
        manual.unpack_stored(self.scratch)
        capture = self.scratch / "capture.rawpmu"
        self.assertEqual(rawpmu.explain(capture), self.json("explain", capture))
        options = {"region": "tick-to-trade", "where": "ns > 20", "field": "odd=tag[0]"}
        options |= {"by": "odd", "tail": "p99", "to": "+1h"}
        typed = [part for key, text in options.items() for part in (f"--{key}", text)]
        explained = rawpmu.explain([capture], clean=True, from_="+0s", **options)
        self.assertEqual(explained, self.json("explain", capture, "--clean", "--from=+0s", *typed))
        self.assertEqual([x["by"] for x in explained["regions"]], [{"odd": 0}, {"odd": 1}])

    def test_too_few_passes_are_a_verdict_and_not_an_error(self):
        capture = self.file("-few", regions(({}, [record(0, [[5]])]))[: -len(captures.END)])
        with self.assertWarnsRegex(rawpmu.CaptureWarning, "^/.*-few has no end"):
            (region,) = rawpmu.explain(capture)["regions"]
        self.assertIn("few", region["verdict"])

    def test_a_failure_has_the_commands_words(self):
        with self.assertRaisesRegex(rawpmu.Error, "^/.* has no region 'nope'"):
            rawpmu.explain(self.file("varied", varied()), region="nope")
