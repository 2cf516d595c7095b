# SPDX-License-Identifier: MIT
"""Writes the passes of one capture into a folder of Parquet, a batch at a time."""

from __future__ import annotations

import contextlib
import datetime
import hashlib
import json
import os
import re
import uuid
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import]
import pyarrow.parquet as pq  # type: ignore[import]
from pyarrow import compute

from ._errors import Error
from ._overlaps import Overlaps, Stretch
from ._passes import Passes

HOUR_NS = 3600 * 10**9
DAY_NS = 24 * HOUR_NS
EPOCH = datetime.date(1970, 1, 1)
# No column of a capture may take these names: the first three are in the folders' names.
RESERVED = ("host", "date", "region", "hour", "build_id", "pmu", "weight")
RISING = ("sequence", "unix_ns")


def column_names(names: list[str]) -> list[str]:
    """Spark and DuckDB ignore case, so the names are in lower case. A repeat gets a number."""
    taken, lowered = set(RESERVED), [name.lower() for name in names]
    chosen = []
    for name in lowered:
        distinct, number = name, 1
        while distinct in taken or (number > 1 and distinct in lowered):
            number += 1
            distinct = f"{name}#{number}"
        taken.add(distinct)
        chosen.append(distinct)
    return chosen


def escape(value: str) -> str:
    """For a folder's name. Spark takes each %XX for a character, so only ASCII is escaped."""
    special = r"(?i)[^\w.\x80-\U0010ffff-]|^n(?=ull$)|^_(?=_HIVE_DEFAULT_PARTITION__$)"
    return re.sub(special, lambda match: f"%{ord(match[0]):02X}", value)


class Origins:
    """What the description says of each stream, by the number that the rows have."""

    def __init__(self, passes: Passes, capture: str, host: str | None) -> None:
        self.regions, self.streams = {}, {}
        for region in passes.description["regions"]:
            for stream in region["streams"]:
                if not (stream["host"] or host):
                    raise Error(f"{capture} does not name its host: give one with host=")
                self.regions[stream["number"]] = region
                self.streams[stream["number"]] = {**stream, "host": stream["host"] or host}
        in_order = [self.streams.get(number, {}) for number in range(max(self.streams) + 1)]
        self.columns = {
            key: pa.array([stream.get(key) for stream in in_order], pa.string())
            for key in ("host", "build_id", "pmu")
        }


def stretches_of(batch: Any, origins: Origins) -> Iterator[tuple[Hashable, Stretch]]:
    """For each run of rows that one stream has: its thread, and its ends."""
    # A slow pass's context counts for nothing, and may reach back into the time of another file.
    counted = compute.greater(batch["weight"], 0)
    batch = batch.select(["stream", *RISING]).filter(counted)
    first = 0
    for end in compute.run_end_encode(batch["stream"]).run_ends.to_pylist():
        stream = origins.streams[batch["stream"][first].as_py()]
        thread = tuple(stream[key] for key in ("host", "region", "pid", "tid", "start_unix_ns"))
        yield (
            thread,
            Stretch(*(batch[key][at].as_py() for key in RISING for at in (first, end - 1))),
        )
        first = end


def split(batch: Any, origins: Origins) -> Iterator[tuple[str, int, Any]]:
    """Gives the host, the day and the rows of each partition that the batch has."""
    days = compute.divide(batch["unix_ns"], DAY_NS)
    hosts = origins.columns["host"].take(batch["stream"])
    for host in compute.unique(hosts).to_pylist():
        for day in compute.unique(days).to_pylist():
            wanted = compute.and_(compute.equal(hosts, host), compute.equal(days, day))
            # wanted.true_count would crash pyarrow 15.
            if compute.any(wanted).as_py():
                yield host, day, batch if compute.all(wanted).as_py() else batch.filter(wanted)


def fleet_rows(rows: Any, day: int, origins: Origins) -> Any:
    """The region, which comes first, and the stream, which comes last, give way to others."""
    since_midnight = compute.subtract(rows["unix_ns"], day * DAY_NS)
    added = {
        "weight": rows["weight"],
        "hour": compute.divide(since_midnight, HOUR_NS).cast(pa.int32()),
        "build_id": origins.columns["build_id"].take(rows["stream"]),
        "pmu": origins.columns["pmu"].take(rows["stream"]),
    }
    names = column_names(rows.schema.names[1:-2]) + list(added)
    columns = rows.columns[1:-2] + list(added.values())
    return pa.record_batch(columns, names=names, metadata=rows.schema.metadata)


def file_name(rows: Any, origins: Origins) -> str:
    """From a region's first pass, which stays the same if the capture is moved or grows."""
    number, sequence, tag = (rows[key][0].as_py() for key in ("stream", "sequence", "tag"))
    stream = [origins.streams[number][key] for key in ("run", "pid", "tid", "start_unix_ns")]
    # One pass can begin two files: as a sample in one, and as a slow pass's context in the next.
    identity = json.dumps([number, *stream, sequence, tag, rows["weight"][0].as_py()])
    return hashlib.sha256(identity.encode()).hexdigest()[:32] + ".parquet"


class Draft:
    """A Parquet file under a hidden name, which readers pass over until it is whole."""

    def __init__(self, path: Path, schema: Any) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.hidden = path, path.with_name(f".{uuid.uuid4().hex}.draft")
        self.file = self.hidden.open("xb")
        self.writer = pq.ParquetWriter(
            self.file,
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name not in (*RISING, "tag")],
        )

    def finish(self) -> None:
        if self.file.closed:
            return
        self.writer.close()
        self.file.flush()
        os.fsync(self.file.fileno())
        self.file.close()

    def discard(self) -> None:
        self.hidden.unlink(missing_ok=True)
        # On a full disk these fail too, and the first failure is the one to report.
        for opened in (self.writer, self.file):
            with contextlib.suppress(OSError):
                opened.close()


def batches_of(passes: Passes) -> Iterator[Any]:
    try:
        with pa.RecordBatchReader.from_stream(passes) as reader:
            yield from reader
    except (OSError, pa.ArrowInvalid) as cause:
        raise Error(str(cause)) from None


def write_partitions(
    passes: Passes, capture: str, folder: Path, host: str | None, overlaps: Overlaps
) -> list[Path]:
    """No file appears until the whole capture has been read."""
    origins = Origins(passes, capture, host)
    drafts: list[Draft] = []
    current: dict[tuple[str, int], Draft] = {}
    region: dict[str, Any] = {}
    name = ""
    try:
        for batch in batches_of(passes):
            # A batch has one region, and a region's batches come together.
            previous, region = region, origins.regions[batch["stream"][0].as_py()]
            if region is not previous:
                name = file_name(batch, origins)
                while current:
                    current.popitem()[1].finish()
            for thread, stretch in stretches_of(batch, origins):
                overlaps.add(thread, capture, stretch)
            for its_host, day, rows in split(batch, origins):
                converted = fleet_rows(rows, day, origins)
                if (its_host, day) not in current:
                    path = folder.joinpath(
                        f"host={escape(its_host)}",
                        f"date={EPOCH + datetime.timedelta(days=day)}",
                        f"region={escape(region['name'])}",
                        name,
                    )
                    drafts.append(Draft(path, converted.schema))
                    current[its_host, day] = drafts[-1]
                current[its_host, day].writer.write_batch(converted)
        overlaps.refuse_any(capture)
        for draft in drafts:
            draft.finish()
        for draft in drafts:
            draft.hidden.replace(draft.path)
    finally:
        for draft in drafts:
            draft.discard()
    return [draft.path for draft in drafts]
