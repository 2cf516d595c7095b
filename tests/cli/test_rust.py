# SPDX-License-Identifier: MIT
"""The crate in lib/rust: its own tests, its page of the manual, and recordings made with it."""

import collections
import json
import re
import textwrap

import manual
from support import BUILD, ROOT, Case, run

CRATE = ROOT / "lib/rust"
TARGET = BUILD / "rust"


def cargo(*arguments, cwd=CRATE, **env):
    """Returns the CompletedProcess. Without debugging data, the programs link sooner."""
    quick = {"CARGO_INCREMENTAL": "0", "CARGO_PROFILE_DEV_DEBUG": "false"}
    settings = {"CARGO_TARGET_DIR": str(TARGET), "RUSTFLAGS": "-Dwarnings", **quick, **env}
    return run("cargo", "--offline", *arguments, cwd=cwd, env=settings)


class Crate(Case):
    def test_its_own_tests(self):
        # Only with this does rustdoc check why an example fails to compile.
        settings = {"RUSTC_BOOTSTRAP": "1", "RAWPMU_RING_DIR": str(self.scratch)}
        printed = self.output(cargo("test", **settings))
        passed = re.findall(r"test result: ok. [1-9]\d* passed; 0 failed; 0 ignored", printed)
        self.assertEqual(len(passed), 3, printed)

    def test_the_manual_quotes_the_examples(self):
        examples = "".join(path.read_text() for path in CRATE.glob("examples/*.rs"))
        blocks = manual.blocks("rust")
        self.assertTrue(blocks)
        for _, block in blocks:
            indented = (textwrap.indent(block, " " * width) for width in (0, 4, 8))
            self.assertTrue(any(text in examples for text in indented), block)


class Recording(Case):
    def record(self, example):
        """Returns what it printed, {region: report} and {region: passes}."""
        self.output(cargo("build", "--example", example))
        capture, program = self.scratch / "rust.rawpmu", TARGET / "debug/examples" / example
        settings = {"RAWPMU_BACKEND": "time", "RAWPMU_RING_DIR": str(self.scratch)}
        printed = self.rawpmu("record", "-o", capture, program, env=settings)
        regions = {region["name"]: region for region in self.json("report", capture)["regions"]}
        passes = collections.defaultdict(list)
        for row in map(json.loads, self.rawpmu("export", "-f", "jsonl", capture).splitlines()):
            passes[row["region"]].append(row)
        return printed, regions, passes

    def test_the_book(self):
        _, regions, passes = self.record("book")
        self.assertEqual((regions["order"]["passes"], regions["order"]["dropped"]), (1000, 0))
        found = [(row["tag"], row["values"]["quantity"]) for row in passes["order"]]
        self.assertEqual(found, [(tag, 1 + tag % 3) for tag in range(1000)])
        for row in passes["order"]:
            self.assertEqual([stage["name"] for stage in row["stages"]], ["insert", "best"])
            self.assertNotIn("invalid", row["flags"])

    def test_a_program_that_cannot_measure_goes_on(self):
        self.output(cargo("build", "--example", "book"))
        done = run(TARGET / "debug/examples/book", env={"RAWPMU_BACKEND": "abacus"})
        self.assertIn("at the best price", self.output(done))
        self.assertRegex(done.stderr, "not measuring: .*abacus")

    def test_endings_options_and_values(self):
        printed, regions, passes = self.record("endings")
        tags = {name: [row["tag"] for row in passes[name]] for name in regions}

        for name, lost in {"cancelled": 0, "returned": 1, "forgotten": 1, "panicked": 1}.items():
            (stream,) = regions[name]["streams"]
            books = tags[name], stream["abandoned"], stream["unmatched"], stream["dropped"]
            self.assertEqual(books, ([1], lost, 0, 0), name)
        self.assertEqual(passes["panicked"][0]["values"], {"type": None})

        self.assertEqual(tags["off"], [])
        self.assertEqual(regions["sampled"]["streams"][0]["one_in"], 10)
        self.assertEqual(tags["by-tag"], tags["by-tag-too"])
        self.assertIn(len(tags["by-tag"]), range(50, 200))

        full, bare = passes["values"]
        self.assertEqual(full["values"], {"w": 2**63 - 1, "x": -1, "y": None, "z": 0})
        self.assertEqual((full["tag"], full["arrived_unix_ns"]), (2**64 - 1, int(printed)))
        self.assertEqual((bare["values"], bare["arrived_unix_ns"]), (dict.fromkeys("wxyz"), None))
        self.assertEqual(["invalid" in row["flags"] for row in (full, bare)], [False, True])
