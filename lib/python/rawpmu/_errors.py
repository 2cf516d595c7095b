# SPDX-License-Identifier: MIT
"""What the package raises, and what it warns with."""


class Error(Exception):
    """A capture could not be read as asked. The text names the cause."""


class NoPasses(Error):
    """The capture is sound, but it has no such region or no such pass."""


class CaptureWarning(UserWarning):
    """The passes are incomplete, or do not mean what they seem to."""
