# SPDX-License-Identifier: MIT
"""The manual's fleet on Spark, in local mode."""

import os
import sys
import tempfile

from fleet import Fleet, statements
from made_up import PackageCase
from pyspark.sql import SparkSession
from support import BUILD


class OnSpark(Fleet, PackageCase):
    QUOTE = "`"

    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory(dir=BUILD, prefix="scratch-"))
        # Java takes the encoding of file names from the locale.
        os.environ.update(
            SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, LC_ALL="C.UTF-8"
        )
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": folder,
            "spark.sql.shuffle.partitions": "2",
        }
        cls.spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        cls.addClassCleanup(cls.spark.stop)

    def connect(self):
        """Java's working folder is fixed, so the manual's relative path is made absolute."""
        self.session = self.spark.newSession()
        for statement in statements("spark"):
            self.session.sql(statement.replace("'fleet'", f"'{self.scratch}/fleet'"))

    def query(self, text):
        return self.session.sql(text).collect()
