# SPDX-License-Identifier: MIT
"""The manual's fleet on DuckDB, and its Python examples."""

import contextlib

import duckdb
from fleet import Fleet, statements
from made_up import PackageCase


class OnDuckDB(Fleet, PackageCase):
    QUOTE = '"'

    def connect(self):
        self.enterContext(contextlib.chdir(self.scratch))
        self.connection = self.enterContext(duckdb.connect())
        for statement in statements("duckdb"):
            self.connection.execute(statement)

    def query(self, text):
        return self.connection.execute(text).fetchall()


class Manual(PackageCase):
    def test_the_examples_give_what_is_shown(self):
        self.run_examples("", {})
