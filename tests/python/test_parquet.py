# SPDX-License-Identifier: MIT
"""write_parquet(): what the folder holds, and what can go wrong on the way."""

import json
import signal
import sys

import captures
import pyarrow.parquet as pq
import rawpmu
from captures import attach, record, regions
from made_up import HOUR, MIDNIGHT, PackageCase, hour_of_passes, starting_at, varied
from support import run

# It dies after writing the first region's file, and a part of the second's.
KILLED = """
import os, signal, sys, rawpmu, pyarrow.parquet as pq
write, written = pq.ParquetWriter.write_batch, []
def write_and_die(*arguments):
    written.append(write(*arguments))
    if len(written) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
pq.ParquetWriter.write_batch = write_and_die
rawpmu.write_parquet(*sys.argv[1:])
"""
FULL_DISK = """
import resource, sys, rawpmu
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
rawpmu.write_parquet(*sys.argv[1:])
"""


def rows_of(path):
    return pq.ParquetFile(path).read().to_pylist()


class Parquet(PackageCase):
    def setUp(self):
        super().setUp()
        self.folder = self.scratch / "fleet"

    def write(self, data, name="capture.rawpmu", **options):
        return rawpmu.write_parquet(self.file(name, data), self.folder, **options)

    def files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def partitions(self, files):
        return [str(path.parent.relative_to(self.folder)) for path in files]

    def test_the_rows_are_the_csvs_with_their_origin(self):
        files = self.write(varied())
        expected = [f"host=h/date=2027-01-16/region={name}" for name in ("book", "send")]
        self.assertEqual(self.partitions(files), expected)
        self.assertEqual(self.files(), files)
        added = {"weight": 1, "hour": 0, "build_id": None, "pmu": "physical"}
        exported = self.exported(self.scratch / "capture.rawpmu")
        wanted = [{k.lower(): v for k, v in x.items() if k != "region"} | added for x in exported]
        self.assertEqual(rows_of(files[0]) + rows_of(files[1]), wanted)
        described = json.loads(pq.read_schema(files[0]).metadata[b"rawpmu"])
        self.assertEqual([x["dropped"] for x in described["regions"]], [0, 0])

    def test_midnight_divides_a_stream(self):
        files = self.write(regions(hour_of_passes(MIDNIGHT - 4 * 10**6, 0, 10, host="h")))
        days = [path.parent.parent.name for path in files]
        self.assertEqual(days, ["date=2027-01-15", "date=2027-01-16"])
        self.assertEqual([[x["hour"] for x in rows_of(f)] for f in files], [[23] * 4, [0] * 6])

    def test_the_host_is_never_guessed_or_overridden(self):
        with self.assertRaisesRegex(rawpmu.Error, "does not name its host: give one with host="):
            self.write(varied(host=""))
        self.assertEqual(self.files(), [])
        for named, expected in (("", "host=given/"), ("own", "host=own/")):
            files = self.write(varied(host=named), host="given")
            self.assertTrue(self.partitions(files)[0].startswith(expected))

    def test_a_capture_that_is_renamed_or_grows_replaces_its_files(self):
        self.allow_warnings()
        description, records = hour_of_passes(MIDNIGHT, 0, 20, host="h")
        early = self.write(regions((description, records[:10]))[: -len(captures.END)], "early")
        self.assertEqual(self.write(regions((description, records)), "late"), early)
        self.assertEqual([len(rows_of(path)) for path in self.files()], [20])

    def test_a_recorders_folder_can_be_converted_again_and_again(self):
        for _ in range(2):
            recorded = self.record("rotated/", "--rotate", "64KiB", passes=100000)
        self.assertGreater(len(list(recorded.glob("*.rawpmu"))), 1)
        rawpmu.write_parquet(min(recorded.glob("*.rawpmu")), self.folder)
        for _ in range(2):
            rawpmu.write_parquet([recorded, recorded], self.folder)
            tags = [pq.ParquetFile(path).read()["tag"].to_pylist() for path in self.files()]
            self.assertEqual(sorted(sum(tags, [])), sorted([*range(100000)] * 2))

    def test_context_that_reaches_into_an_earlier_file_is_no_overlap(self):
        self.allow_warnings()
        thinning = ["--slower-than", "300ns", "--context", 1000, "--rotate", "64KiB"]
        recorded = self.record("rotated/", *thinning, passes=2_000_000)
        files = rawpmu.write_parquet(recorded, self.folder)
        weights = (sum(pq.ParquetFile(path).read()["weight"].to_pylist()) for path in files)
        self.assertEqual(sum(weights), self.json("report", recorded)["regions"][0]["passes"])

    def test_files_that_share_passes_are_refused(self):
        description, records = hour_of_passes(MIDNIGHT, 0, 20, host="h")
        whole = self.file("whole", regions((description, records)))
        part = self.file("part", regions((description, records[5:10])))
        with self.assertRaisesRegex(rawpmu.Error, "part has some of the passes of .*whole"):
            rawpmu.write_parquet([whole, part], self.folder)
        self.assertEqual([len(rows_of(path)) for path in self.files()], [20])

    def test_a_file_without_the_region_is_left_out(self):
        other = self.file("other", regions(hour_of_passes(MIDNIGHT + HOUR, 0, 5, host="h")))
        with self.assertRaisesRegex(rawpmu.Error, "other has no region 'book'"):
            rawpmu.write_parquet(other, self.folder, region="book")
        with self.assertWarnsRegex(rawpmu.CaptureWarning, "left out: .*other has no region"):
            files = rawpmu.write_parquet(
                [other, self.file("varied", varied())], self.folder, region="book"
            )
        self.assertEqual(self.partitions(files), ["host=h/date=2027-01-16/region=book"])

    def test_a_flow_and_a_field(self):
        self.allow_warnings()
        (file,) = self.write(varied(), flow="book,send", field="odd=tag[0]")
        self.assertEqual(file.parent.name, "region=book%3Esend")
        self.assertEqual([(x["wait:send.ns"], x["odd"]) for x in rows_of(file)[:1]], [(350, 1)])

    def test_no_column_takes_anothers_name(self):
        keys = starting_at(MIDNIGHT, host="h", values=["weight", "Host", "NS", "stream"])
        (file,) = self.write(regions((keys, [attach(record(0, [[5]]), [10, 11, 12, 13])])))
        wanted = {"ns": 5, "weight": 1, "weight#2": 10, "host#2": 11, "ns#2": 12, "stream#2": 13}
        (row,) = rows_of(file)
        self.assertEqual({key: row[key] for key in wanted}, wanted)

    def test_damage_leaves_the_folder_as_it_was(self):
        before = {path: path.read_bytes() for path in self.write(varied())}
        data = bytearray(varied())
        data[-100] ^= 1
        with self.assertRaisesRegex(rawpmu.Error, "is damaged at byte"):
            self.write(bytes(data), field="odd=tag[0]")
        self.assertEqual({path: path.read_bytes() for path in self.files()}, before)

    def test_a_killed_writer_leaves_only_hidden_files(self):
        done = run(sys.executable, "-Bc", KILLED, self.file("varied", varied()), self.folder)
        self.assertEqual(done.returncode, -signal.SIGKILL, done.stderr)
        self.assertEqual([(x.name[0], x.suffix) for x in self.files()], [(".", ".draft")] * 2)

    def test_a_failed_write_is_raised_and_leaves_nothing(self):
        done = run(sys.executable, "-Bc", FULL_DISK, self.file("varied", varied()), self.folder)
        self.assertRegex(done.stderr.splitlines()[-1], "OSError: .*File too large")
        self.assertEqual(self.files(), [])
