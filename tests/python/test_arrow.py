# SPDX-License-Identifier: MIT
"""rawpmu.read() into pyarrow and DuckDB, against the CSV export."""

import json
import os

import captures
import duckdb
import manual
import pyarrow as pa
import rawpmu
from captures import attach, record, regions
from made_up import HOUR, MIDNIGHT, PackageCase, hour_of_passes, varied


def table_of(*paths, **options):
    table = pa.table(rawpmu.read(paths, **options))
    table.validate(full=True)
    return table


class Tables(PackageCase):
    def same_as_csv(self, *paths, clean=False, **options):
        table = table_of(*paths, clean=clean, **options)
        typed = [f"--{key.rstrip('_')}={text}" for key, text in options.items()]
        rows = self.exported(*paths, *typed, *["--clean"] * clean)
        self.assertEqual(table.column_names, list(rows[0]))
        for ours, theirs in zip(table.to_pylist(), rows, strict=True):
            self.assertEqual(ours, theirs)
        return table

    def test_every_option_gives_the_csvs_rows(self):
        self.allow_warnings()
        capture = self.file("varied", varied())
        for rows, options in (
            (200, {}),
            (100, {"region": "send"}),
            (150, {"clean": True}),
            (33, {"where": "type == 2"}),
            (100, {"field": "odd=tag[0],top=tag[63:60]", "where": "odd == 1"}),
            (100, {"flow": "book,send"}),
            (25, {"flow": "book,send", "where": "odd == 1", "field": "odd=tag[0]", "to": "+50us"}),
            (20, {"from_": "+10us", "to": "+20us"}),
        ):
            with self.subTest(options):
                self.assertEqual(self.same_as_csv(capture, **options).num_rows, rows)

    def test_unknown_is_null_and_zero_is_zero(self):
        table = table_of(self.file("varied", varied()))
        first, _, interrupted, migrated = table.slice(0, 4).to_pylist()
        self.assertEqual((first["Risk.cycles"], first["type"], first["flags"]), (0, None, ""))
        self.assertEqual((first["tag"], first["order"]), (2**64 - 1, 2**62))
        self.assertEqual((interrupted["flags"], interrupted["cycles"]), ("interrupted", 9))
        self.assertEqual((migrated["ns"], migrated["cycles"]), (153, None))
        self.assertEqual(table["instructions"].null_count, 100)
        types = {field.name: str(field.type) for field in table.schema if field.type != pa.int64()}
        self.assertEqual(types, {"region": "string", "tag": "uint64", "flags": "string"})

    def test_the_schema_has_the_description(self):
        passes = rawpmu.read(self.file("varied", varied()), region="book", clean=True)
        described = json.loads(pa.table(passes).schema.metadata[b"rawpmu"])
        self.assertEqual(described, passes.description)
        self.assertEqual([x["name"] for x in described["regions"]], ["book"])
        self.assertTrue(described["selection"]["clean"])

    def test_stored_recordings(self):
        self.allow_warnings()
        manual.unpack_stored(self.scratch)
        self.assertEqual(self.same_as_csv(self.scratch / "capture.rawpmu").num_rows, 8000)
        self.same_as_csv(self.scratch / "pipeline.rawpmu", flow="feed,book,gateway", where="ns>2us")

    def test_several_files_and_a_folder(self):
        (self.scratch / "folder").mkdir()
        files = [
            self.file(f"folder/{i}.rawpmu", regions(hour_of_passes(MIDNIGHT + i * HOUR, i, 10)))
            for i in range(3)
        ]
        self.assertEqual(self.same_as_csv(*files[:2]).num_rows, 20)
        self.assertEqual(self.same_as_csv(self.scratch / "folder").num_rows, 30)

    def test_a_thinned_capture_has_weights_that_add_up(self):
        capture = self.record("thinned", "--slower-than", "2us", "--context", 2)
        with self.assertWarnsRegex(rawpmu.CaptureWarning, "tick-to-trade is thinned"):
            (region,) = rawpmu.read(capture).description["regions"]
        self.assertEqual((region["thinned"], region["slower_than_ns"]), (True, 2000))
        self.allow_warnings()
        table = self.same_as_csv(capture)
        self.assertEqual(table.column_names[-1], "weight")
        self.assertEqual(sum(table["weight"].to_pylist()), 20000)
        self.assertEqual(region["passes"], 20000)
        self.assertLess(table.num_rows, 20000)

    def test_names_are_distinct_and_valid(self):
        def stream(number, region):
            plain = captures.stream(number, region=region, values=["x@", "tag"], record_bytes=64)
            described = plain[20:].replace(b"@", b"\xff").replace(b"!", b"\xfe")
            records = [attach(record(0, [[5]]), [1, 2])]
            return captures.chunk(1, number, described) + captures.version_2_passes(
                records, number=number
            )

        data = captures.header(2) + stream(0, 'é"\\\t@') + stream(1, 'é"\\\t!') + captures.END
        path = self.file(os.fsdecode(b"\xff"), data)
        table, names = table_of(path), ['é"\\\t\\xff', 'é"\\\t\\xfe']
        self.assertEqual(table["region"].to_pylist(), names)
        self.assertEqual(table.column_names[-2:], ["x\\xff", "tag#2"])
        self.assertEqual([x["name"] for x in rawpmu.read(path).description["regions"]], names)

    def test_a_damaged_chunk_reaches_each_consumer(self):
        data = bytearray(varied())
        data[-100] ^= 1
        passes = rawpmu.read(self.file(os.fsdecode(b"damaged\xff"), bytes(data)))
        with self.assertRaisesRegex(OSError, r"damaged\? is damaged at byte \d+"):
            pa.table(passes)
        with self.assertRaisesRegex(duckdb.Error, r"is damaged at byte \d+"):
            duckdb.sql("SELECT sum(ns) FROM passes").fetchall()

    def test_a_growing_capture_gives_the_same_rows_each_time(self):
        self.allow_warnings()
        capture = self.file("growing", varied()[: -len(captures.END)])
        passes = rawpmu.read(capture)
        with capture.open("ab") as file:
            file.write(captures.version_2_passes([record(5, [[30, 9]])], number=1))
        self.assertEqual((len(pa.table(passes)), len(table_of(capture))), (200, 201))

    def test_duckdb_reads_it_many_times_and_twice_at_once(self):
        passes = rawpmu.read(self.file("varied", varied()))  # noqa: F841 DuckDB finds it by name.
        totals = 'SELECT count(*), count(cycles), max(tag), max("Risk.cycles") FROM passes'
        for _ in range(2):
            self.assertEqual(duckdb.sql(totals).fetchall(), [(200, 75, 2**64 - 1, 98)])
        joined = """SELECT count(*) FROM passes a JOIN passes b USING (tag)
                    WHERE a.region = 'book' AND b.region = 'send' AND a.type = 1"""
        self.assertEqual(duckdb.sql(joined).fetchall(), [(33,)])
        self.assertEqual(len(duckdb.sql("SELECT * FROM passes LIMIT 1").fetchall()), 1)
