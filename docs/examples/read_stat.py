#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Usage: read_stat.py COMMAND...   Reads its counts from rawpmu stat --json, and prints them."""

import json
import subprocess
import sys
import tempfile

with tempfile.NamedTemporaryFile() as report:
    stat = ["rawpmu", "stat", "--json", "-o", report.name, "-e", "cycles,instructions"]
    subprocess.run([*stat, "--", *sys.argv[1:]], check=True)
    (group, *_) = json.load(report)["groups"]

for counter in group["counters"]:
    print(counter["event"], counter["reason"] or counter["value"])
