# SPDX-License-Identifier: MIT
"""The functions of <rawpmu/analysis.h>, through ctypes."""

from __future__ import annotations

import ctypes
import errno
import os
from ctypes import POINTER, c_char, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

from ._errors import Error, NoPasses

# Each way of installing the package puts the library and the command here, or links to them.
NATIVE = Path(__file__).resolve().parent / "_native"
CLEAN, WEIGHT, STREAM = 1, 2, 4


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        *((name, c_char_p) for name in ("region", "flow", "where", "field", "from", "to")),
        ("flags", c_uint64),
    ]


class Failure(ctypes.Structure):
    _fields_ = [("code", c_int), ("text", c_char * 1020)]


try:
    library = ctypes.CDLL(str(NATIVE / "library"))
except OSError as cause:
    raise ImportError(f"rawpmu cannot load its library; a checkout needs `make`: {cause}") from None

library.rawpmu_passes_open.restype = c_void_p
library.rawpmu_passes_open.argtypes = [
    POINTER(c_char_p),
    c_size_t,
    POINTER(Options),
    POINTER(Failure),
]
close = ctypes.CFUNCTYPE(None, c_void_p)(("rawpmu_passes_close", library))
describe = ctypes.CFUNCTYPE(c_char_p, c_void_p)(("rawpmu_passes_description", library))
# This one calls Python, so it keeps the GIL.
make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p)(("rawpmu_passes_capsule_", library))


def open_passes(paths: list[str], options: dict[str, str], flags: int) -> int:
    texts = {name: os.fsencode(text) for name, text in options.items()}
    wanted, failure = Options(size=ctypes.sizeof(Options), flags=flags, **texts), Failure()
    names = (c_char_p * len(paths))(*map(os.fsencode, paths))
    handle: int | None = library.rawpmu_passes_open(names, len(paths), wanted, failure)
    if handle is None:
        kind = NoPasses if failure.code == errno.ENODATA else Error
        raise kind(failure.text.decode(errors="backslashreplace"))
    return handle
