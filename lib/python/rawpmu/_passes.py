# SPDX-License-Identifier: MIT
"""A selection of passes, which Arrow's consumers read."""

from __future__ import annotations

import json
import threading
import warnings
import weakref
from typing import TYPE_CHECKING, Any

from . import _library
from ._arguments import list_options, list_paths
from ._errors import CaptureWarning

if TYPE_CHECKING:
    from ._arguments import Names, Paths


class Passes:
    """What read() returns. It can be read any number of times, and gives the same rows each time.

    `description` says how the passes were measured, and what is missing.
    """

    def __init__(self, paths: list[str], options: dict[str, str], flags: int) -> None:
        self._handle = _library.open_passes(paths, options, flags)
        self._close = weakref.finalize(self, _library.close, self._handle)
        self._lock = threading.Lock()
        self._paths = paths
        self.description: dict[str, Any] = json.loads(_library.describe(self._handle))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's PyCapsule interface, which lets a producer ignore the requested schema."""
        with self._lock:
            if not self._close.alive:
                raise ValueError("these passes have been closed")
            return _library.make_capsule(self._handle)

    def close(self) -> None:
        """Closes the files, once the streams that are being read have ended. Tables stay valid."""
        with self._lock:
            self._close()

    def __enter__(self) -> Passes:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        titles = ", ".join(region["title"] for region in self.description["regions"])
        return f"<rawpmu.Passes of {titles} in {', '.join(self._paths)}>"


def read(
    paths: Paths,
    *,
    region: str | None = None,
    flow: Names = None,
    where: str | None = None,
    field: Names = None,
    from_: str | None = None,
    to: str | None = None,
    clean: bool = False,
) -> Passes:
    """Selects passes for pyarrow, polars, pandas or DuckDB, with the columns of the CSV export.

    `paths` is a file or a folder, or several, which are read as one capture. The other arguments
    are the command's options. Raises Error if no pass can be read, and warns of any that are lost.
    """
    options = list_options(region=region, flow=flow, where=where, field=field, from_=from_, to=to)
    passes = Passes(list_paths(paths), options, _library.CLEAN if clean else 0)
    for text in passes.description["warnings"]:
        warnings.warn(text, CaptureWarning, stacklevel=2)
    return passes
