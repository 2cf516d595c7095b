# SPDX-License-Identifier: MIT
"""Runs `rawpmu explain --json`."""

from __future__ import annotations

import json
import subprocess
import warnings
from typing import TYPE_CHECKING, Any

from ._arguments import list_options, list_paths
from ._errors import CaptureWarning, Error
from ._library import NATIVE

if TYPE_CHECKING:
    from ._arguments import Names, Paths

DONE, INCONCLUSIVE = 0, 4
# The command's other lines on stderr show its progress.
MESSAGE = "rawpmu explain: "


def explain(
    paths: Paths,
    *,
    region: str | None = None,
    flow: Names = None,
    where: str | None = None,
    field: Names = None,
    from_: str | None = None,
    to: str | None = None,
    clean: bool = False,
    by: Names = None,
    tail: str | None = None,
) -> dict[str, Any]:
    """Says what was different about the slowest passes: the JSON of `rawpmu explain`.

    The arguments are the command's. A region with too few passes for a tail is no error, and its
    entry says so. Raises Error where the command fails, and warns where it warns.
    """
    options = list_options(
        region=region, flow=flow, where=where, field=field, from_=from_, to=to, by=by, tail=tail
    )
    arguments = [f"--{name}={text}" for name, text in options.items()] + ["--clean"] * clean
    done = subprocess.run(
        [str(NATIVE / "rawpmu"), "explain", "--json", *arguments, "--", *list_paths(paths)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    lines = done.stderr.decode(errors="backslashreplace").splitlines()
    messages = [line.removeprefix(MESSAGE) for line in lines if line.startswith(MESSAGE)]
    if done.returncode not in (DONE, INCONCLUSIVE):
        raise Error("\n".join(messages or [f"rawpmu ended with status {done.returncode}", *lines]))
    for text in messages:
        warnings.warn(text, CaptureWarning, stacklevel=2)
    explanation: dict[str, Any] = json.loads(done.stdout)
    return explanation
