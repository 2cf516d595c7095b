# SPDX-License-Identifier: MIT
"""write_parquet() on captures that are many batches long."""

import sys

from made_up import PackageCase
from support import BUILD, ROOT


class Memory(PackageCase):
    def peak_mib(self, way, passes):
        capture = self.scratch / "many.rawpmu"
        self.succeed(BUILD / "tests/python/many_passes", capture, passes)
        output = self.succeed(sys.executable, "-B", ROOT / "tests/python/consume.py", way, capture)
        rows, _, peak = output.split()
        self.assertEqual(int(rows), passes)
        return int(peak)

    def test_it_does_not_grow_with_the_capture(self):
        """The extra passes would take 430 MiB as a table."""
        small, large = (self.peak_mib("parquet", passes) for passes in (500_000, 2_500_000))
        self.assertLess(large, small + 100)
