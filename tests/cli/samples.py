# SPDX-License-Identifier: MIT
"""perf.data files: this host's, and made-up ones whose clock is half the TSC plus a constant."""

import shutil
import struct
import subprocess
import tempfile
import unittest

from support import RAWPMU, Case, run

BASE, PID, TIME_ZERO = 0x550000000000, 77, 5000
USER_CONTEXT = 2**64 - 512
FIELDS = 1 | 2 | 4 | 32 | 64 | 256  # IP, TID, TIME, CALLCHAIN, ID and PERIOD
CYCLES, MISSES = ("cycles:u", 0x3C), ("cache-misses:u", 0x412E)
DUMMY = ("dummy:u", 9)
SOFTWARE, RAW = 1, 4


def time_of(tsc):
    return TIME_ZERO + tsc // 2


def addresses(binary):
    """Where each function of a position-independent binary is, once mapping() has mapped it."""
    rows = subprocess.check_output(["nm", "--defined-only", binary], text=True).splitlines()
    return {row[19:]: BASE + int(row[:16], 16) for row in rows}


def record(kind, body, misc=2):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sideband(kind, body, time, misc=2):
    """A record that is not a sample. It ends with a thread, a time and an event's id."""
    return record(kind, body + bytes(-len(body) % 8) + struct.pack("<3Q", 0, time, 0), misc)


def mapping(path, pid=PID, time=0, build_id=b""):
    head = struct.pack("<2I3Q", pid, pid, BASE, 1 << 24, 0)
    identity = struct.pack("<I20s2I", len(build_id), build_id, 5, 2)
    return sideband(10, head + identity + bytes(path) + b"\0", time, 2 | bool(build_id) << 14)


def fork(child, time, parent=PID):
    return sideband(7, struct.pack("<4IQ", child, parent, child, parent, time), time)


def named(name, pid=PID):
    return sideband(3, struct.pack("<2I", pid, pid) + name.encode() + b"\0", 0)


def sample(stack, time=1, event=0, period=1, tid=PID, pid=PID, misc=2):
    """The stack is the sampled address, and then the return addresses."""
    head = struct.pack(
        "<Q2I5Q", stack[0], pid, tid, time, 1 + event, period, 1 + len(stack), USER_CONTEXT
    )
    return record(9, head + struct.pack(f"<{len(stack)}Q", *stack), misc)


def lost(count):
    return sideband(2, struct.pack("<2Q", 1, count), 0)


def perf_data(records, events=(CYCLES,), precise=0, on_tsc=True):
    body = record(79, struct.pack("<3Q", 10, 512, TIME_ZERO)) if on_tsc else b""
    body += b"".join(records)
    described = struct.pack("<2I", len(events), 64)
    for number, (name, config) in enumerate(events):
        bits = 1 << 18 | precise << 15  # sample_id_all
        kind = SOFTWARE if (name, config) == DUMMY else RAW
        described += struct.pack("<2I5Q16x", kind, 64, config, 1, FIELDS, 0, bits)
        room = len(name) // 64 * 64 + 64
        described += struct.pack(f"<2I{room}sQ", 1, room, name.encode(), 1 + number)
    header = struct.pack(
        "<8s8Q4Q", b"PERFILE2", 104, 80, 0, 0, 104, len(body), 0, 0, 1 << 12, 0, 0, 0
    )
    table = struct.pack("<2Q", len(header) + len(body) + 16, len(described))
    return header + body + table + described


def coverage(running, least):
    """What profile appends to the file: for each event, the time for which it had a counter."""
    times = b"".join(struct.pack("<2Q", 1 + event, ns) for event, ns in enumerate(running))
    return times + struct.pack("<Qd8s", len(running), least, b"RAWPMUcv")


class WithPerf(Case):
    """Samples follow the program's CPU time, so the host's load does not change their number."""

    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            probe = ["perf", "record", "-e", "cpu-clock:u", "--buildid-mmap", "--no-bpf-event"]
            if not shutil.which("perf") or run(*probe, "true", cwd=folder).returncode:
                raise unittest.SkipTest("perf cannot sample on this host")

    def profile(self, *arguments, **options):
        return run(RAWPMU, "profile", *arguments, cwd=self.scratch, **options)

    def start(self, *command, **options):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, cwd=self.scratch, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process
