# SPDX-License-Identifier: MIT
"""Finds files that hold the same passes, as a recording and a snapshot of one program can."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ._errors import Error


class Stretch(NamedTuple):
    """The first and the last of one thread's passes in one file."""

    first_sequence: int
    last_sequence: int
    first_ns: int
    last_ns: int

    def joined(self, other: Stretch) -> Stretch:
        return Stretch(
            min(self.first_sequence, other.first_sequence),
            max(self.last_sequence, other.last_sequence),
            min(self.first_ns, other.first_ns),
            max(self.last_ns, other.last_ns),
        )

    def overlaps(self, other: Stretch) -> bool:
        """Two files' clocks differ a little, and in old captures sequences start again."""
        return (
            self.first_sequence <= other.last_sequence
            and other.first_sequence <= self.last_sequence
            and self.first_ns <= other.last_ns
            and other.first_ns <= self.last_ns
        )


class Overlaps:
    def __init__(self) -> None:
        self._stretches: dict[Hashable, dict[str, Stretch]] = {}

    def add(self, thread: Hashable, capture: str, stretch: Stretch) -> None:
        files = self._stretches.setdefault(thread, {})
        files[capture] = files.get(capture, stretch).joined(stretch)

    def refuse_any(self, capture: str) -> None:
        for files in self._stretches.values():
            for other, stretch in files.items() if capture in files else ():
                if other != capture and stretch.overlaps(files[capture]):
                    raise Error(
                        f"{capture} has some of the passes of {other}, which would count twice: "
                        "convert only one of them"
                    )
