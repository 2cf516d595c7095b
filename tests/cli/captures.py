# SPDX-License-Identifier: MIT
"""Writes captures from docs/capture-format.md alone, so the tests hold the reader to that page."""

import struct
import zlib

ENCODINGS = {"cycles": 0x3C, "instructions": 0xC0, "branch-misses": 0xC5, "l1d.replacement": 0x151}


def checked(data):
    return data + struct.pack("<I", zlib.crc32(data))


def header(version=1):
    return checked(b"RAWPMU\r\n" + struct.pack("<I", version))


def chunk(kind, stream, payload):
    return checked(struct.pack("<4I", kind, stream, len(payload), zlib.crc32(payload))) + payload


def stream(number=0, run=0, region="path", stages=(), events=(), values=(), **more):
    """A tick is a nanosecond, and the probes cost nothing."""
    keys = {
        "region": region,
        "backend": "module",
        "fence": "lfence",
        "flags_known": 63,
        "tsc_khz": 1000000,
        "counters": len(events),
        "mark_counters": len(events),
        "costs": " ".join("0" * 8 * (1 + len(events))),
        "cpu.vendor": "GenuineIntel",
        "cpu.family": 6,
        "cpu.model": 85,
        "pmu": "physical",
        "program": "made-up",
        **more,
    }
    lines = [f"{key}={value}" for key, value in keys.items()]
    lines += [f"stage={name}" for name in stages]
    lines += [f"value={name}" for name in values]
    for name in events:
        lines += [f"event={name}", "event.native=", f"event.config={ENCODINGS.get(name, 1)}"]
        lines += ["event.extra=0", "event.modes=u"]
    return chunk(1, number, struct.pack("<2I", run, 0) + "".join(f"{x}\0" for x in lines).encode())


def record(tag, stages, word=0, trailer=(), start=None):
    """stages: for each, its ticks and then its counts. trailer: numbers of 32 bits."""
    start = (tag + 1) << 32 if start is None else start
    readings = [[0] * len(stages[0])]
    for stage in stages:
        readings.append([a + b for a, b in zip(readings[-1], stage, strict=True)])
    after = [value for count in readings[-1][1:] for value in (0, count)]
    after += [x for ticks, *counts in readings[1:-1] for x in ((start + ticks) % 2**32, *counts)]
    head = struct.pack("<5Q2I", 0, word, start, start + readings[-1][0], tag, 0, 4 * len(after))
    after += trailer
    return head + struct.pack(f"<{len(after)}I", *after) + bytes(len(after) % 2 * 4)


def attach(plain, values=(), arrival=None):
    """Gives a record its values, of which None is unknown, and its arrival in Unix time."""
    if arrival is not None:
        low = (arrival % 2**56).to_bytes(7, "little")
        plain = plain[:40] + low[:2] + b"\4" + low[2:] + plain[48:]
    return plain + struct.pack(f"<{len(values)}q", *(-(2**63) if x is None else x for x in values))


def clock(tsc, unix_ns, uncertainty=40):
    return chunk(5, 0, struct.pack("<3Q", tsc, unix_ns, uncertainty))


def passes(records, number=0, dropped=0):
    return chunk(2, number, struct.pack("<3Q2I", 0, dropped, 2**64 - 1, 1, 0) + b"".join(records))


def passes_head(records, encoding=0, selection=0, first=0, dropped=0, unpaired=(0, 0)):
    ticks = [tick for one in records for tick in struct.unpack_from("<2Q", one, 16)] or [0]
    encoding |= any(one[42] == 4 for one in records) << 16
    numbers = (first, dropped, 2**64 - 1, 1, encoding, *unpaired, min(ticks), max(ticks))
    return struct.pack("<3Q2I4Q2I", *numbers, len(records), selection)


def version_2_passes(records, abandoned=0, unmatched=0, number=0, **head):
    head = passes_head(records, unpaired=(abandoned, unmatched), **head)
    return chunk(4, number, head + b"".join(records))


def origin(timebase, recorder, unix_ns, part):
    return chunk(8, 0, struct.pack("<4Q", timebase, recorder, unix_ns, part))


def end_with_span(least_unix_ns, greatest_unix_ns):
    return chunk(3, 0, struct.pack("<2q", least_unix_ns, greatest_unix_ns))


END = chunk(3, 0, b"")


def regions(*streams, clocks=()):
    """A capture of version 2. Each stream is its description, and then its records."""
    data = header(2) + b"".join(clock(*pair) for pair in clocks)
    for number, (description, records) in enumerate(streams):
        keys = {"tid": number + 1, "record_bytes": len(records[0]), **description}
        data += stream(number, **keys) + version_2_passes(records, number=number)
    return data + END


def runs_of(times, runs=5, **description):
    """Runs of one stage, each 1% slower than the last."""
    data = header()
    for run in range(runs):
        counts = [50] * len(description.get("events", ()))
        records = [record(i, [[ns * (100 + run) // 100, *counts]]) for i, ns in enumerate(times)]
        data += stream(run, run, **description) + passes(records, run)
    return data + END
