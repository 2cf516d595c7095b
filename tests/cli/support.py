# SPDX-License-Identifier: MIT
"""What the tests of the command share."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
RAWPMU = os.environ.get("TESTED_COMMAND", str(BUILD / "rawpmu"))


def run(*command, env=None, **options):
    return subprocess.run(
        [str(part) for part in command],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        env={**os.environ, **(env or {})},
        check=False,
        **options,
    )


def uses_lab_root(test):
    """Marks a test that runs a tool from the lab's Debian root, which `make check` does without."""
    test.uses_lab_root = True
    return test


def in_lab_root(path):
    """Where tests/lab/enter has a path of the checkout."""
    return Path("/mnt") / path.relative_to(ROOT)


def shares(report, column=0, key="share"):
    """Of a profile, by function."""
    return {row["function"]: row["events"][column][key] for row in report["functions"]}


def dump_text(vendor, signature, leaves, heading="CPU 0:"):
    """What `cpuid -r` prints for a CPU with these leaves: {(leaf, subleaf): registers}."""
    ebx, edx, ecx = struct.unpack("<3I", vendor.encode())
    rows = {(0, 0): (0x23, ebx, ecx, edx), (1, 0): (signature, 0, 0, 0), **leaves}
    rows[0x80000000, 0] = (0x80000022, 0, 0, 0)
    row = "   0x{:08x} 0x{:02x}: eax=0x{:08x} ebx=0x{:08x} ecx=0x{:08x} edx=0x{:08x}\n"
    return heading + "\n" + "".join(row.format(*key, *rows[key]) for key in sorted(rows))


def alder_lake(number, core_type):
    leaves = {
        (7, 0): (0, 0, 0, 1 << 15),
        (0xA, 0): (0x07300605, 0, 7, 0x8603),
        (0x1A, 0): (core_type << 24 | 1, 0, 0, 0),
    }
    return dump_text("GenuineIntel", 0x90672, leaves, f"CPU {number}:")


DUMPS = {
    "skylake": dump_text("GenuineIntel", 0x50654, {(0xA, 0): (0x07300404, 0, 0, 0x603)}, "CPU:"),
    "sapphirerapids": dump_text("GenuineIntel", 0x806F8, {(0xA, 0): (0x08300805, 0, 15, 0x8604)}),
    "future": dump_text("GenuineIntel", 0x600F70, {(0xA, 0): (0x08300809, 0, 0x57, 0x8603)}),
    "zen4": dump_text(
        "AuthenticAMD",
        0xA10F11,
        {(0x80000001, 0): (0, 0, 1 << 23, 0), (0x80000022, 0): (1, 6, 0, 0)},
    ),
    "alderlake": alder_lake(0, 0x40) + alder_lake(1, 0x40) + alder_lake(2, 0x20),
}


class Case(unittest.TestCase):
    """Each test has a scratch folder, inside the checkout so that a guest can write to it."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=BUILD, prefix="scratch-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def file(self, name, content):
        path = self.scratch / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def succeed(self, *command, **options):
        done = run(*command, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def rawpmu(self, *arguments, **options):
        return self.succeed(RAWPMU, *arguments, **options)

    def json(self, command, *arguments, **options):
        return json.loads(self.rawpmu(command, "--json", *arguments, **options))

    def refused(self, status, reason, *arguments, **options):
        done = run(RAWPMU, *arguments, **options)
        self.assertIn(reason, done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def render(self, page, fragment=""):
        """The page's DOM, once Chromium has loaded it and run its scripts."""
        profile = f"--user-data-dir={in_lab_root(self.scratch)}/chromium"
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = [ROOT / "tests/lab/enter", "chromium", "--headless", "--no-sandbox", *offline]
        return self.succeed(
            *browser, profile, "--dump-dom", f"file://{in_lab_root(page)}{fragment}"
        )

    def output(self, result, status=0):
        self.assertEqual(
            result.returncode, status, f"{result.args}: {result.stdout}{result.stderr}"
        )
        return result.stdout
