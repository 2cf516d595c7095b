# SPDX-License-Identifier: MIT
"""rawpmu.read() into polars and pandas, and the folder of Parquet into polars and pyarrow."""

import manual
import pandas
import polars
import pyarrow as pa
import pyarrow.dataset
import rawpmu
from made_up import PackageCase, varied


class Frames(PackageCase):
    def setUp(self):
        super().setUp()
        self.capture = self.file("varied", varied())
        self.passes, self.rows = rawpmu.read(self.capture), self.exported(self.capture)

    def test_polars(self):
        self.assertEqual(polars.DataFrame(self.passes).to_dicts(), self.rows)

    def test_pandas(self):
        exact = pa.table(self.passes).to_pandas(types_mapper=pandas.ArrowDtype)
        self.assertEqual(exact.to_dict("records"), self.rows)
        direct = pandas.DataFrame.from_arrow(self.passes)
        self.assertEqual(list(direct["tag"]), [row["tag"] for row in self.rows])
        self.assertEqual(list(direct["cycles"].isna()), [x["cycles"] is None for x in self.rows])

    def test_a_damaged_chunk_reaches_both(self):
        data = bytearray(varied())
        data[-100] ^= 1
        passes = rawpmu.read(self.file("damaged", bytes(data)))
        for consumer in (polars.DataFrame, pandas.DataFrame.from_arrow):
            with self.assertRaisesRegex(Exception, "is damaged at byte"):
                consumer(passes)

    def test_the_folder_is_a_dataset(self):
        folder = self.scratch / "fleet"
        rawpmu.write_parquet(self.capture, folder)
        wanted = [{key: row[key] for key in ("region", "tag", "ns")} for row in self.rows]
        dataset = pyarrow.dataset.dataset(folder, partitioning="hive")
        self.assertEqual(dataset.to_table(list(wanted[0])).to_pylist(), wanted)
        self.assertEqual(polars.read_parquet(folder).select(*wanted[0]).to_dicts(), wanted)

    def test_the_manuals_examples_give_what_is_shown(self):
        self.allow_warnings()
        manual.unpack_stored(self.scratch)
        passes = rawpmu.read(self.scratch / "capture.rawpmu")
        self.run_examples("frames", {"pyarrow": pa, "passes": passes})
