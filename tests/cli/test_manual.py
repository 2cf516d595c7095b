# SPDX-License-Identifier: MIT
"""The manual's links, its outputs from stored recordings, and its first measurement."""

import csv
import re
import statistics

import manual
from support import ROOT, Case

EXAMPLES = ROOT / "docs/examples"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Pages(Case):
    def test_every_block_has_a_test_or_says_that_it_has_none(self):
        on_the_host = {"stored", "first", "checkout"}
        in_the_lab = {"", "sockets", "lab", "packages", "source", "load", "use"}
        labels = {label for label, _ in manual.blocks()}
        self.assertEqual(labels, on_the_host | in_the_lab | {"untested"})

    def test_every_output_follows_a_command_that_is_run(self):
        examples = list(manual.examples())
        self.assertEqual([x.shown for x in examples], [text for _, text in manual.blocks("text")])
        self.assertEqual({x.label for x in examples}, {"", "sockets", "stored", "first"})
        stored = [x.command for x in examples if x.label == "stored"]
        self.assertEqual(stored, manual.commands("stored"))
        for example in examples:
            if example.label != "stored":
                self.assertEqual(manual.shown_output(example.command), example.shown)

    def test_every_command_has_an_output(self):
        listed = set(re.findall(r"^  (\w+)  ", self.rawpmu("--help"), re.MULTILINE))
        self.assertEqual({example.command.split()[1] for example in manual.examples()}, listed)

    def test_links(self):
        for page in manual.PAGES:
            for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    self.assertIn(anchor, anchors(target), f"{page.name}: {name}")

    def test_the_python_block_is_from_its_example(self):
        ((_, python),) = manual.blocks("python")
        self.assertIn(python, (EXAMPLES / "read_stat.py").read_text())


class Outputs(Case):
    def test_stored_recordings_give_what_is_shown(self):
        manual.unpack_stored(self.scratch)
        for _, label, command, shown in manual.examples():
            if label == "stored":
                with self.subTest(command):
                    actual = self.output(manual.run_typed(command, self.scratch))
                    if fault := manual.exact_mismatch(shown, actual):
                        self.fail(fault)

    def test_a_misquotation_is_caught(self):
        actual = "\nname  count\nfirst  1,024\nsecond  -0.5\nend\n"
        for shown in (actual, "...\nfirst  1,024\n...\n", "name  count\n...\nend\n"):
            self.assertIsNone(manual.exact_mismatch(shown, actual))
        for shown in ("...\nfirst  7\n...\n", "...\nfirst 1,024\nsecond  +3\nend\n"):
            self.assertIsNone(manual.mismatch(shown, actual))
            self.assertIn(shown, manual.exact_mismatch(shown, actual))
        wrong = {
            "another word": "...\nthird  1,024\n...\n",
            "a missing number": "...\nfirst\n...\n",
            "another order": "...\nsecond  -0.5\n...\nfirst  1,024\n...\n",
            "an unmarked gap": "name  count\nend\n",
            "an unmarked start": "end\n",
            "an unmarked end": "name  count\n",
            "an extra line": f"{actual}more\n",
        }
        for fault, shown in wrong.items():
            self.assertIsNotNone(manual.mismatch(shown, actual), fault)

    def test_rewriting_keeps_the_omissions(self):
        rewritten = manual.excerpt("...\nb 1\n...\n", "a 5\nb  20\nc 7\n", manual.masked)
        self.assertEqual(rewritten, "...\nb  20\n...\n")


class FirstMeasurement(Case):
    def test_as_typed(self):
        manual.prepare_first(self.scratch)
        program = (self.scratch / "first.c").read_text()
        self.assertTrue((EXAMPLES / "first.c").read_text().endswith(program))

        def typed(text):
            """The page is about a machine with no counters, whatever this one has."""
            settings = {"RAWPMU_BACKEND": "time", "RAWPMU_RING_DIR": str(self.scratch)}
            return self.output(manual.run_typed(text, self.scratch, **settings))

        shown = manual.shown_output(manual.commands("first")[-1])
        self.assertIsNone(manual.exact_mismatch(shown, typed(manual.script("first"))))
        reading = [line for line in manual.commands("stored") if "first.rawpmu" in line]
        answers = typed("\n".join(reading))
        self.assertEqual(len(re.findall(r"^  tag \d+", answers, re.MULTILINE)), 5)
        self.assertIn("Nothing was counted", " ".join(answers.split()))

        # A busy host can make any pass the slowest, but it cannot make a page fault quick.
        passes = list(csv.DictReader(typed("rawpmu export first.rawpmu").splitlines()))
        store_ns = [int(row["store.ns"]) for row in passes]
        self.assertEqual([int(row["tag"]) for row in passes], list(range(10000)))
        self.assertGreater(statistics.median(store_ns[::512]), statistics.median(store_ns) + 100)
