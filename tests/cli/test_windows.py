# SPDX-License-Identifier: MIT
"""Several files as one capture, and --from and --to."""

import calendar
import json
import os
import shutil
from unittest import mock

from captures import (
    END,
    chunk,
    clock,
    end_with_span,
    header,
    origin,
    passes,
    record,
    runs_of,
    stream,
    version_2_passes,
)
from support import RAWPMU, ROOT, Case, run

SECOND = 10**9
# A tick is a nanosecond since then, and pass N begins N seconds later. It is 14:00 in New York.
START = calendar.timegm((2026, 3, 9, 18, 0, 0)) * SECOND
RING = {"start.unix_ns": START, "start.tsc": 0, "pid": 7, "tid": 7, "host": "alpha"}


def at(second):
    return record(second, [[100 + second % 7]], start=second * SECOND)


def part(first, end, number, recorder=1, extra=b"", ends=True, **ring):
    """A recorder's file, with a chunk for each minute."""
    data = header(2) + origin(5, recorder, START + first * SECOND, number)
    data += stream(**{**RING, **ring}) + extra
    for minute in range(first, end, 60):
        data += clock(minute * SECOND, START + minute * SECOND)
        data += version_2_passes(
            [at(x) for x in range(minute, min(minute + 60, end))], first=minute
        )
    data += clock(end * SECOND - 1, START + end * SECOND - 1)
    return data + end_with_span(START + first * SECOND, START + end * SECOND) * ends


class Folder(Case):
    """Six files of ten minutes each."""

    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, {"TZ": "EST5EDT,M3.2.0,M11.1.0"}))
        self.folder = self.scratch
        self.parts = [self.file(f"{i}.rawpmu", part(600 * i, 600 * i + 600, i)) for i in range(6)]

    def tags(self, *arguments, **options):
        text = self.rawpmu("export", *arguments, **options)
        return [int(line.split(",")[6]) for line in text.splitlines()[1:]]

    def region(self, *arguments):
        (region,) = self.json("report", *arguments)["regions"]
        return region


class Files(Folder):
    def test_a_recorders_files_are_one_run_of_one_thread_in_any_order(self):
        for paths in ([self.folder], self.parts[::-1], [f"{self.folder}/", self.parts[2]]):
            self.assertEqual(self.tags(*paths), list(range(3600)))
        report = self.json("report", self.folder)
        (region,) = report["regions"]
        self.assertEqual((report["runs"], report["complete"]), (1, True))
        self.assertEqual([(x["passes"], x["host"]) for x in region["streams"]], [(3600, "alpha")])
        self.assertFalse(region["loss_unknown"])

    def test_only_captures_are_read_and_each_only_once(self):
        shutil.copy(self.parts[1], self.folder / "copy of 1.rawpmu")
        self.file("early copy.rawpmu", self.parts[2].read_bytes()[:5000])
        self.parts[3].rename(self.folder / "THREE.RAWPMU")
        for name in ("notes.txt", "0.rawpmu.old", "._0.rawpmu"):
            self.file(name, "something else")
        self.assertEqual(self.tags(self.folder), list(range(3600)))

    def test_what_two_recorders_both_saved_counts_once(self):
        self.file("overlap.rawpmu", part(3570, 3700, 0, recorder=2))
        snapshot = part(90, 3800, 0, recorder=3)
        late = origin(5, 3, START + 3800 * SECOND, 0)
        self.file("snapshot.rawpmu", snapshot[:16] + late + snapshot[16 + len(late) :])
        self.assertEqual(self.tags(self.folder), list(range(3800)))

    def test_a_file_that_is_missing_empty_or_cut_off_is_a_loss_at_its_time(self):
        for content, words in (
            (None, "the files between"),
            (part(1200, 1700, 2, ends=False), "2.rawpmu has no end"),
            (part(1200, 1800, 2, extra=chunk(7, 0, b"a ring was lost\n")), "a ring was lost"),
        ):
            self.parts[2].unlink(missing_ok=True)
            if content:
                self.parts[2].write_bytes(content)
            for window, is_lost in (("25m", True), ("5m", False)):
                region = self.region(self.folder, "--to", "29m" if is_lost else window)
                self.assertEqual(region["loss_unknown"], is_lost, words)
                self.assertEqual(words in " ".join(region["notes"]), is_lost)
            self.assertFalse(self.region(self.folder, "--from", "45m")["loss_unknown"])
        self.file("6.rawpmu", b"")
        self.assertIn("6.rawpmu is empty", " ".join(self.region(self.folder)["notes"]))

    def test_more_files_than_descriptors(self):
        for i in range(6, 150):
            self.file(f"{i}.rawpmu", part(3594 + i, 3595 + i, i))
        text = self.succeed("prlimit", "--nofile=90", RAWPMU, "report", "--json", self.folder)
        self.assertEqual(json.loads(text)["regions"][0]["passes"], 3744)

    def test_what_is_refused(self):
        empty = self.folder / "empty"
        empty.mkdir()
        self.refused(3, "has no file named *.rawpmu", "report", empty)
        self.refused(2, "cannot open nowhere", "report", self.folder, "nowhere")
        other = part(0, 60, 0, recorder=2).replace(origin(5, 2, START, 0), origin(6, 2, START, 0))
        self.refused(2, "two recorders read one ring", "report", self.folder, self.file("x", other))
        self.file("7.rawpmu", "text")
        self.refused(2, "7.rawpmu is not a rawpmu capture", "report", self.folder)


class Recordings(Case):
    def test_separate_recordings_are_separate_runs(self):
        for side, ns in (("old", 100), ("new", 200)):
            (self.scratch / side).mkdir()
            for i in range(3):
                self.file(f"{side}/{i}.rawpmu", runs_of([ns + i] * 1200, runs=1))
        self.assertEqual(self.json("report", self.scratch / "old")["runs"], 3)
        sides = [self.scratch / "old", self.scratch / "new"]
        self.refused(1, "", "diff", *sides, "--fail-if", "path.ns.p50 > +50%")

    def test_each_host_keeps_its_own_clock(self):
        def host(name, khz, tsc, second):
            ring = {"host": name, "tsc_khz": khz, "start.tsc": tsc}
            ring["start.unix_ns"] = START + second * SECOND
            made = version_2_passes([record(1, [[khz]], start=tsc + khz)])
            return self.file(name, header(2) + stream(**ring) + made + END)

        paths = host("alpha", 10**6, 5 * 10**12, 0), host("beta", 3 * 10**6, 1000, 2)
        rows = [json.loads(x) for x in self.rawpmu("export", "--json", *paths).splitlines()]
        found = [(x["run"], x["unix_ns"] - START, x["ns"]) for x in rows]
        self.assertEqual(found, [(0, 10**6, 10**6), (1, 2 * SECOND + 10**6, 10**6)])
        events = json.loads(self.rawpmu("export", "-f", "perfetto", *paths))["traceEvents"]
        slices = [(x["ts"], x["dur"]) for x in events if x["ph"] == "X"]
        self.assertEqual(slices, [(1000, 1000), (2001000, 1000)])
        self.assertIn("several hosts", self.rawpmu("report", *paths))
        self.refused(2, "different rates", "report", "--flow", "path", *paths)

    def test_a_capture_of_version_1_has_a_window_too(self):
        path = ROOT / "tests/fixtures/version-1.rawpmu"
        rows = self.rawpmu("export", path).splitlines()[1:]
        times = sorted(int(row.split(",")[5]) for row in rows)
        middle = times[len(times) // 2]
        later = [row for row in rows if int(row.split(",")[5]) >= middle]
        offset = f"{middle - times[0]}ns"
        self.assertEqual(self.rawpmu("export", path, "--from", offset).splitlines()[1:], later)


class Windows(Folder):
    def test_every_way_to_type_one(self):
        for start, end in (
            ("14:32", "14:33:30"),
            (" 14:31:59.5 ", "14:33:29,000000001"),
            ("18:32Z", "19:33:30 +01:00"),
            ("2026-03-09 14:32", "2026-03-09T18:33:30Z"),
            ("2026-03-09t13:32:00-0500", "14:33:30"),
            ("14:32", "2026-03-09 18:33:30 UTC"),
            ("32m", "+2010"),
            ("1920 s", "33MIN 30s"),
            ("0.533333333333h", "2010000ms"),
        ):
            with self.subTest(start):
                tags = self.tags(self.folder, "--from", start, "--to", end)
                self.assertEqual(tags, list(range(1920, 2010)))
        self.assertEqual(self.tags(self.folder, "--from", "14:59:58"), [3598, 3599])
        self.assertEqual(self.tags(self.folder, "--from", "13:00", "--to", "14:00:02"), [0, 1])
        self.assertEqual(self.tags(self.folder, "--from", "2026-03-09", "--to", "1"), [0])

    def test_each_command_takes_one_and_says_so(self):
        window = ["--from", "14:10", "--to", "14:45:00.25"]
        note = "only from 2026-03-09 14:10:00 -0400 until 2026-03-09 14:45:00.250 -0400"
        for command in ("report", "explain"):
            text = self.rawpmu(command, self.folder, *window)
            self.assertIn("2,101 passes", text)
            self.assertIn(note, text)
        self.assertIn("2,101 messages", self.rawpmu("report", self.folder, "--flow=path", *window))
        self.parts[5].write_bytes(
            part(3000, 3000, 5, extra=passes([record(1, [[9000]], start=3001 * SECOND)]), tid=8)
        )
        budget = ["diff", self.folder, "--allow-few", "--budget", "path.ns.max <= 1us"]
        self.rawpmu(*budget, *window)
        self.assertNotEqual(run(RAWPMU, *budget).returncode, 0)

    def test_nothing_outside_it_is_read(self):
        whole = self.parts[1].read_bytes()
        self.parts[1].write_bytes(whole[:68] + bytes([255]) * (len(whole) - 104) + whole[-36:])
        chunks = self.parts[3].read_bytes()
        self.parts[3].write_bytes(chunks.replace(at(1900), at(1901)).replace(at(2100), at(2101)))
        self.assertEqual(len(self.tags(self.folder, "--from", "14:32", "--to", "14:35")), 180)
        self.refused(2, "3.rawpmu is damaged", "report", self.folder, "--from", "14:31")

    def test_drops_count_where_they_may_have_happened(self):
        late = version_2_passes([at(3700)], first=3700, dropped=100)
        self.file("6.rawpmu", part(3600, 3600, 6, extra=late, ends=False) + END)
        for start, end, dropped in (("0", "50m", 0), ("59m", "3650", 100), ("59m", "2h", 100)):
            region = self.region(self.folder, "--from", start, "--to", end)
            self.assertEqual(region["dropped"], dropped)

    def test_a_time_of_day_may_cross_midnight_but_not_come_twice(self):
        self.file("night.rawpmu", part(35940, 36060, 6))
        self.assertEqual(len(self.tags(self.folder, "--from", "23:59:50", "--to", "0:00:10")), 20)
        self.file("tomorrow.rawpmu", part(90000, 90060, 7))
        self.refused(2, "give the date too", "report", self.folder, "--from", "14:32")

    def test_what_is_refused(self):
        for text in (
            "",
            "noon",
            "25:00",
            "14:61",
            "2026-02-30",
            "-5s",
            "14:32 EST",
            "5 weeks",
            "9" * 30,
        ):
            self.refused(2, "--from takes a time of day", "report", self.folder, "--from", text)
        self.refused(2, "not before --to", "report", self.folder, "--from", "2m", "--to", "1m")
        covered = "run from 2026-03-09 14:00:00 -0400 to 2026-03-09 14:59:59"
        self.refused(3, covered, "report", self.folder, "--from", "16:00")
        self.refused(2, "need a capture", "export", "--all", "--to", "1m")
