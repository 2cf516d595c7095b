# SPDX-License-Identifier: MIT
"""Turns the arguments that the functions share into the texts that the command takes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ._errors import Error

if TYPE_CHECKING:
    OnePath = str | os.PathLike[str]
    Paths = OnePath | Iterable[OnePath]
    Names = str | Iterable[str] | None


def without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL character")
    return text


def list_paths(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else list(paths)
    if not several:
        raise Error("no capture was named")
    # Some files are opened again at each read, by when the process may be in another folder.
    return [without_nul(str(Path(os.fsdecode(path)).absolute())) for path in several]


def list_options(**options: Names) -> dict[str, str]:
    """The options that are set, by the command's names. A list gets commas."""
    return {
        name.rstrip("_"): without_nul(value if isinstance(value, str) else ",".join(value))
        for name, value in options.items()
        if value is not None
    }
