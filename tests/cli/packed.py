# SPDX-License-Identifier: MIT
"""Writes packed and thinned chunks from docs/capture-format.md alone."""

import collections
import struct

from captures import chunk, passes_head


def stored_frame(data):
    """A zstd frame with one block that is not compressed."""
    block = (len(data) << 3 | 1).to_bytes(3, "little")
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data)) + block + data


def column(numbers):
    if not numbers:
        return b""
    least = min(numbers)
    planes = ((max(numbers) - least).bit_length() + 7) // 8
    data = bytes((x - least) >> 8 * plane & 255 for plane in range(planes) for x in numbers)
    return struct.pack("<qB", least, planes) + data


def differences(record, before, counters):
    """Of a record with two stages, and nothing after its one mark but padding."""
    word, word_after, start, end, tag, state = struct.unpack_from("<6q", record)
    last = struct.unpack_from("<6q", before)
    words = list(struct.unpack_from(f"<{(len(record) - 48) // 4}I", record, 48))
    mark = 2 * counters
    words[mark] = (words[mark] - start) % 2**32
    for i in range(counters):
        enter, leave, middle = words[2 * i], words[2 * i + 1], words[mark + 1 + i]
        words[2 * i], words[2 * i + 1], words[mark + 1 + i] = 0, leave - middle, middle - enter
    times = [start - last[3], end - start - words[mark]]
    return [word - last[0], word_after - word, *times, tag - last[4], state - last[5], *words]


def record_columns(records, counters):
    rows = [differences(b, a, counters) for a, b in zip(records, records[1:], strict=False)]
    return records[0] + b"".join(column(numbers) for numbers in zip(*rows, strict=True))


def packed_passes(records, counters=0, **head):
    frame = stored_frame(record_columns(records, counters))
    return chunk(4, 0, passes_head(records, encoding=1, **head) + frame)


def bucket(value):
    shift = max(value.bit_length() - 8, 0)
    return 128 * shift + (value >> shift)


def thinned_passes(kept, times, slower_than_ns):
    """kept: (sequence, weight, record). times: of both stages of each pass that is not slow."""
    sequences, weights, records = zip(*kept, strict=True)
    heads, buckets = [], []
    for row, values in enumerate([[a + b for a, b in times], *zip(*times, strict=True)]):
        counts = sorted(collections.Counter(map(bucket, values)).items())
        heads.append((0, row, 0, len(counts), min(values), max(values), sum(values)))
        buckets += [(b - a, n) for (a, _), (b, n) in zip(counts[:1] + counts, counts, strict=False)]
    steps = [b - a for a, b in zip((0, *sequences), sequences, strict=False)]
    more = [
        steps,
        weights,
        [-1] * len(kept),
        *zip(*heads, strict=True),
        *zip(*buckets, strict=True),
    ]
    frame = stored_frame(record_columns(records, 0) + b"".join(map(column, more)))
    thinning = struct.pack("<q4I", slower_than_ns, sum(weights), len(heads), len(buckets), 0)
    return chunk(4, 0, passes_head(records, encoding=1, selection=1) + thinning + frame)
