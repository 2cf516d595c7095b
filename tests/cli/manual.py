# SPDX-License-Identifier: MIT
"""The code blocks of the manual, and the output that it shows.

A comment such as <!-- test: stored --> before an sh block says where the tests run the block:

    no comment   in a guest, one command at a time
    sockets      in a guest that has two sockets and an uncore
    stored       on the host, among the stored recordings
    first        on the host, in a folder that has the reader's first.c and links to the checkout
    lab          in the same place; the command boots a guest itself
    checkout     at the top of the checkout
    packages, source, load, use   in a fresh system, to test installing
    untested     nowhere

A text block that comes directly after an sh block shows the output of that block's last command.
A line of "..." stands for omitted lines. The output of a stored block must match exactly. Any other
output may differ in its numbers and its spacing.

Run this file to rewrite the outputs of the stored blocks after a deliberate change.
"""

import lzma
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import DUMPS, RAWPMU, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (?:test: )?(\w+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
OUTPUT = re.compile(r"\n\n```text\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r"[-+]?\d+(?:[,.]\d+)*")
OMITTED = "..."
STORED = ["manual/*.xz", "profiles/rare.*.xz", "profiles/hotspots.xz", "native/type.*.xz"]


class Example(NamedTuple):
    """A command, and the output that the manual shows for it."""

    page: Path
    label: str
    command: str
    shown: str


def blocks(language="sh"):
    """(label, text) for each block in this language, in reading order."""
    found = (match.groups("") for page in PAGES for match in BLOCK.finditer(page.read_text()))
    return [(label, text) for label, kind, text in found if kind == language]


def script(label):
    return "".join(text for its_label, text in blocks() if its_label == label)


def commands_in(text):
    return [re.sub(r" +#.*", "", line) for line in text.replace("\\\n", "").splitlines()]


def commands(label):
    return commands_in(script(label))


def examples():
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            label, kind, typed = block.groups("")
            if kind == "sh" and (output := OUTPUT.match(text, block.end())):
                yield Example(page, label, commands_in(typed)[-1], output[1])


def shown_output(command):
    """What the manual shows for a command that runs live, or None."""
    live = (example for example in examples() if example.label != "stored")
    return next((example.shown for example in live if example.command == command), None)


def masked(line):
    return " ".join(NUMBER.sub("#", line).split())


def lines_of(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def excerpt(shown, actual, simplify):
    """The lines of `actual` that `shown` quotes, with the same omissions, or None if it misquotes.

    Two lines are alike if `simplify` makes them equal.
    """
    wanted, lines = lines_of(shown), lines_of(actual)
    parts = (r"(?:.*\n)*?" if x == OMITTED else f"({re.escape(simplify(x))}\n)" for x in wanted)
    simplified = "".join(f"{simplify(line)}\n" for line in lines)
    match = re.fullmatch("".join(parts), simplified)
    if not match:
        return None
    quoted = (lines[simplified.count("\n", 0, start)] for start, _ in match.regs[1:])
    return "".join(f"{OMITTED if line == OMITTED else next(quoted)}\n" for line in wanted)


def mismatch(shown, actual, simplify=masked):
    """A message if the manual misquotes `actual`, which is stdout and stderr together, or None."""
    if excerpt(shown, actual, simplify) is not None:
        return None
    return f"The manual shows:\n{shown}\nThe command printed:\n{actual}"


def exact_mismatch(shown, actual):
    return mismatch(shown, actual, simplify=str)


def unpack_stored(folder):
    """Fills the folder with the files that the stored blocks name."""
    for pattern in STORED:
        for path in (ROOT / "tests/fixtures").glob(pattern):
            (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    (folder / "skylake.cpuid").write_text(DUMPS["skylake"])


def prepare_first(folder):
    """Makes the folder look like a checkout in which the reader has saved first.c."""
    (program,) = (text for label, text in blocks("c") if label == "first")
    (folder / "first.c").write_text(program)
    for name in ("build", "lib", "tests"):
        (folder / name).symlink_to(ROOT / name)


def run_typed(text, folder, **env):
    """Runs shell commands as a reader would. Their stderr is merged into their stdout."""
    env["PATH"] = f"{Path(RAWPMU).resolve().parent}:{os.environ['PATH']}"
    return run("sh", "-ec", f"exec 2>&1\n{text}", cwd=folder, env=env)


def rewrite_stored_outputs():
    """Keeps the omissions where only numbers have changed, and otherwise shows the whole output."""
    with tempfile.TemporaryDirectory() as folder:
        unpack_stored(Path(folder))
        for page, label, command, shown in list(examples()):
            if label != "stored":
                continue
            actual = run_typed(command, folder).stdout
            if exact_mismatch(shown, actual):
                quoted = excerpt(shown, actual, masked) or actual
                old, new = (f"{command}\n```\n\n```text\n{output}```" for output in (shown, quoted))
                page.write_text(page.read_text().replace(old, new))
                print(f"{page.name}: rewrote the output of {command}")


if __name__ == "__main__":
    rewrite_stored_outputs()
