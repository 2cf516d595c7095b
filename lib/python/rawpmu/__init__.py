# SPDX-License-Identifier: MIT
"""Reads rawpmu's captures as Arrow, explains their tails, and writes them as Parquet.

docs/data.md is the manual. Only write_parquet() needs another package, which is pyarrow.
"""

from ._errors import CaptureWarning, Error
from ._explain import explain
from ._parquet import write_parquet
from ._passes import Passes, read

__all__ = ["CaptureWarning", "Error", "Passes", "explain", "read", "write_parquet"]
