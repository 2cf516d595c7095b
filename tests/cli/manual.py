# SPDX-License-Identifier: MIT
"""The code blocks of the manual. A comment before a block says which test runs it."""

import re

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (?:test: )?(\w+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


def blocks(language="sh"):
    """(label, text) for each, in reading order."""
    found = (match.groups("") for page in PAGES for match in BLOCK.finditer(page.read_text()))
    return [(label, text) for label, kind, text in found if kind == language]


def script(label):
    return "".join(text for its_label, text in blocks() if its_label == label)


def commands(label):
    lines = script(label).replace("\\\n", "").splitlines()
    return [re.sub(r" +#.*", "", line) for line in lines]
