# SPDX-License-Identifier: MIT
"""Chooses the captures for a fleet's folder. _partitions.py writes them, and needs pyarrow."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from ._arguments import list_options, list_paths
from ._errors import CaptureWarning, Error, NoPasses
from ._library import STREAM, WEIGHT
from ._overlaps import Overlaps
from ._passes import Passes

if TYPE_CHECKING:
    from ._arguments import Names, OnePath, Paths


def list_captures(paths: Paths) -> list[str]:
    captures: list[str] = []
    for path in list_paths(paths):
        if not os.path.isdir(path):
            captures.append(path)
            continue
        names = [x for x in os.listdir(path) if x.lower().endswith(".rawpmu") and x[0] != "."]
        if not names:
            raise Error(f"the folder {path} has no file named *.rawpmu")
        captures += (os.path.join(path, name) for name in sorted(names))
    return list({os.path.realpath(path): path for path in captures}.values())


def write_parquet(
    paths: Paths,
    folder: OnePath,
    *,
    host: str | None = None,
    region: str | None = None,
    flow: Names = None,
    field: Names = None,
) -> list[Path]:
    """Adds captures to `folder`, as host=HOST/date=DATE/region=REGION/ID.parquet.

    Each file of `paths` is converted on its own, and converting it again replaces its Parquet
    files. `host` is for captures that do not name theirs. Returns the files that were written.
    """
    from ._partitions import write_partitions

    if host == "":
        raise ValueError("the host's name is empty")
    options = list_options(region=region, flow=flow, field=field)
    written: list[Path] = []
    empty: list[str] = []
    overlaps = Overlaps()
    for capture in list_captures(paths):
        try:
            passes = Passes([capture], options, WEIGHT | STREAM)
        except NoPasses as reason:
            empty.append(str(reason))
            continue
        with passes:
            for text in passes.description["warnings"]:
                warnings.warn(text, CaptureWarning, stacklevel=2)
            written += write_partitions(passes, capture, Path(folder), host, overlaps)
    # A recorder that rotates by time leaves empty files while the program is idle.
    if not written:
        raise Error("\n".join(empty))
    for text in empty:
        warnings.warn(f"left out: {text}", CaptureWarning, stacklevel=2)
    return written
