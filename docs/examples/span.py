#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Measures a span through ctypes. The counts include the interpreter's work between the calls."""

import ctypes
from ctypes import c_char, c_char_p, c_int, c_int64, c_uint, c_uint64, c_void_p


class Error(ctypes.Structure):
    _fields_ = (("code", c_int), ("text", c_char * 1020))


Span = c_uint64 * 56
NO_COUNT = -(2**63)

library = ctypes.CDLL("librawpmu.so.1")
library.rawpmu_open.restype = c_void_p
library.rawpmu_backend.restype = c_char_p
library.rawpmu_count.restype = c_int64
library.rawpmu_flags.restype = c_uint

error, span = Error(), Span()
pmu = c_void_p(library.rawpmu_open(b"instructions", None, ctypes.byref(error)))
if not pmu:
    raise SystemExit(error.text.decode())

for terms in (1000, 2000):
    library.rawpmu_begin(pmu, span)
    sum(range(terms))
    library.rawpmu_end(pmu, span)
    count, flags = library.rawpmu_count(pmu, span, 0), library.rawpmu_flags(pmu, span)
    print(f"{terms} terms: {None if count == NO_COUNT else count} instructions, flags {flags:#x}")
print("backend", library.rawpmu_backend(pmu).decode())
library.rawpmu_close(pmu)
