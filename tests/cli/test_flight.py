# SPDX-License-Identifier: MIT
"""The flight recorder on real programs: snapshots, thinning, rotation and --all."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess

from support import RAWPMU, ROOT, run
from test_record import WRITER, Live, wait_for


class Flight(Live):
    def setUp(self):
        super().setUp()
        self.folder = self.scratch / "new" / "folder"

    def recorder(self, *arguments, presence):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self.start(RAWPMU, "record", "--json", *arguments, **options)
        wait_for(lambda: list(self.rings.glob(f"rawpmu-{presence}.*")))
        return process

    def stop(self, recorder):
        recorder.terminate()
        output, errors = recorder.communicate()
        self.assertEqual(recorder.returncode, 0, errors)
        return json.loads(output)

    def regions(self, *arguments):
        """Empty while there is nothing to read."""
        done = run(RAWPMU, "report", "--json", *arguments)
        return {x["name"]: x for x in json.loads(done.stdout or '{"regions": []}')["regions"]}

    def tags(self, *arguments):
        rows = self.rawpmu("export", "--region", "path", *arguments).splitlines()[1:]
        return [int(row.split(",")[6]) for row in rows]

    def assert_unbroken(self, tags):
        self.assertEqual(tags, list(range(tags[0], tags[-1] + 1)))

    def names(self):
        return sorted(path.name for path in self.folder.glob("*"))


class Snapshots(Flight):
    def test_it_saves_the_past_of_a_program_that_goes_on(self):
        server = self.serve(2000)
        wait_for(lambda: self.json("ctl", "-p", server.pid)["regions"][0]["passes"] > 50)
        rings = sorted(self.rings.iterdir())
        counts = []
        for _ in range(2):
            totals = self.json("record", "--snapshot", "-p", server.pid, "-o", f"{self.folder}/")
            self.assertEqual((totals["dropped"], totals["earlier"]), (0, 0))
            counts.append(len(self.tags(self.folder / self.names()[-1])))
        self.assertGreaterEqual(counts[0], 50)
        self.assertEqual(self.tags(self.folder), list(range(counts[1])))
        self.assertEqual((server.poll(), sorted(self.rings.iterdir())), (None, rings))
        self.assertEqual(
            self.regions(self.folder)["path"]["streams"][0]["host"], socket.gethostname()
        )

    def test_what_a_full_ring_has_overwritten_is_not_called_dropped(self):
        crashed = self.start(WRITER, "crash", 100000, env={**os.environ, "RAWPMU_RING_MIB": "1"})
        crashed.wait()
        totals = self.json("record", "--snapshot", "-p", crashed.pid, "-o", self.capture)
        self.assertEqual((totals["passes"] + totals["earlier"], totals["dropped"]), (100000, 0))
        self.assertEqual(self.tags(self.capture), list(range(totals["earlier"], 100000)))
        self.assertEqual(len(list(self.rings.iterdir())), 1)

    def test_a_writer_at_full_speed_leaves_no_hole_in_it(self):
        writer = self.start(WRITER, "count", 10**12, env={**os.environ, "RAWPMU_RING_MIB": "4"})
        wait_for(lambda: any(x["passes"] > 10**5 for x in self.json("ctl")["regions"]))
        totals = self.json("record", "--snapshot", "--all", "-o", self.capture)
        writer.kill()
        first = totals["earlier"]
        self.assertEqual(totals["dropped"], 0)
        self.assertEqual(self.tags(self.capture), list(range(first, first + totals["passes"])))


class Thinning(Flight):
    def test_it_agrees_with_a_whole_snapshot_of_the_same_ring(self):
        crashed = self.start(WRITER, "crash", 100000)
        crashed.wait()
        snapshot = ["record", "--snapshot", "-p", crashed.pid, "-o"]
        self.rawpmu(*snapshot, self.capture)
        whole = self.regions(self.capture)["path"]["ns"]
        times = [
            int(row.split(",")[8]) for row in self.rawpmu("export", self.capture).split("\n")[1:-1]
        ]
        threshold, thin = max(sorted(times)[-100], 1), self.scratch / "thin"
        self.rawpmu(*snapshot, thin, "--slower-than", f"{threshold} NS", "--context", 3)
        for key, value in self.regions(thin)["path"]["ns"].items():
            self.assertAlmostEqual(value, whole[key], delta=abs(value) / 255 * key.startswith("p"))
        slow = [tag for tag, ns in enumerate(times) if ns > threshold]
        wanted = {max(tag - back, 0) for tag in slow for back in range(4)}
        kept = self.tags(thin)
        self.assertLessEqual(wanted, set(kept))
        self.assertLess(len(kept), 4000)

    def test_ctl_changes_the_threshold_of_one_region_and_it_outlasts_the_ring(self):
        server = self.serve()
        control = ["ctl", "-p", server.pid]
        self.refused(3, "nothing is recording", *control, "--slower-than", "9s")
        recorder = self.recorder(
            "-p", server.pid, "--slower-than=1s", "-o", self.capture, presence="watcher"
        )

        def thresholds():
            return {
                name: x.get("thinned", {}).get("slower_than_ns")
                for name, x in self.regions(self.capture).items()
            }

        wait_for(lambda: thresholds() == {"path": 10**9, "inner": 10**9})
        self.rawpmu(*control, "--region", "inner", "--slower-than", "2s")
        wait_for(lambda: thresholds() == {"path": 10**9, "inner": 2 * 10**9})
        self.rawpmu(*control, "-e", "branches", "--timeout", 60)
        wait_for(
            lambda: (
                [x["passes"] > 0 for x in self.regions(self.capture)["inner"]["streams"]]
                == [True, True]
            )
        )
        self.stop(recorder)
        last = json.loads(
            self.rawpmu("export", "--json", self.capture, "--region=inner").splitlines()[-1]
        )
        seconds, ns = divmod(last["unix_ns"], 10**9)
        moment = self.succeed("date", f"--date=@{seconds}", "+%F %T").strip() + f".{ns:09}"
        inner = self.regions(self.capture, "--from", moment, "--region=inner")["inner"]
        self.assertEqual(inner["thinned"]["slower_than_ns"], 2 * 10**9)


class Rotation(Flight):
    def test_no_pass_falls_between_files_and_each_opens_alone(self):
        arguments = ["--rotate", "4 kb", "-o", self.folder, "--", WRITER, "count", 60000]
        totals = self.json("record", "-r", 2, *arguments)
        self.assertGreater(totals["files"], 3)
        self.assertEqual(self.names(), [f"{i + 1:06}.rawpmu" for i in range(totals["files"])])
        alone = [tag for name in self.names() for tag in self.tags(self.folder / name)]
        self.assertEqual(alone, 2 * list(range(60000)))
        self.assertEqual(self.tags(self.folder), alone)
        report = self.json("report", self.folder)
        self.assertEqual((report["runs"], len(report["regions"][0]["streams"])), (2, 2))

    def test_keep_removes_only_the_oldest_numbered_captures(self):
        self.folder.mkdir(parents=True)
        others = ["000001.rawpmu", "000002.rawpmu.old", "7.rawpmu", "notes"]
        for name in others:
            (self.folder / name).write_text("mine")
        command = ["record", "--rotate=4K", "--keep=2", "-o", self.folder, "--"]
        last = self.json(*command, WRITER, "count", 100000)["files"] + 1
        kept = [f"{number:06}.rawpmu" for number in (last - 1, last)]
        self.assertEqual(self.names(), sorted(others + kept))
        tags = self.tags(*(self.folder / name for name in kept))
        self.assert_unbroken(tags)
        self.assertEqual(tags[-1], 99999)
        self.refused(3, "is as it was", *command, "true")
        self.assertEqual(self.names(), sorted(others + kept))

    def test_by_time_and_by_signal(self):
        server = self.serve()
        recorder = self.recorder(
            "-p", server.pid, "--rotate=20ms", "-o", self.folder, presence="watcher"
        )
        wait_for(lambda: len(self.names()) > 3)
        self.stop(recorder)
        self.assert_unbroken(self.tags(self.folder))
        first, second = self.scratch / "day.rawpmu", self.scratch / "day.000002.rawpmu"
        recorder = self.recorder("-p", server.pid, "-o", first, presence="watcher")
        wait_for(lambda: self.regions(first))
        recorder.send_signal(signal.SIGUSR2)
        wait_for(second.exists)
        self.assertTrue(self.json("report", first)["complete"])
        self.assertEqual(self.stop(recorder)["files"], 2)
        self.assert_unbroken(self.tags(first, second))

    def test_a_recorder_that_is_killed_leaves_what_it_had_written(self):
        server = self.serve(100)
        recorder = self.recorder(
            "-p", server.pid, "--rotate=1h", "-o", self.folder, presence="watcher"
        )
        passes = wait_for(lambda: self.regions(self.folder).get("path", {}).get("passes"))
        recorder.kill()
        recorder.communicate()
        region = self.regions(self.folder)["path"]
        self.assertGreaterEqual(region["passes"], passes)
        self.assertTrue(region["loss_unknown"])
        self.assert_unbroken(self.tags(self.folder))

    def test_a_full_disk_leaves_every_whole_chunk_and_the_totals_say_so(self):
        for output in (self.capture, f"{self.folder}/"):
            recorder = self.start(
                *[
                    "sh",
                    "-c",
                    'read -r _ && exec "$@"',
                    "-",
                    RAWPMU,
                    "record",
                    "--json",
                    "-o",
                    output,
                ],
                *["--", "prlimit", "--fsize=unlimited", WRITER, "count", 280000],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            self.succeed("prlimit", f"--pid={recorder.pid}", "--fsize=50000:")
            totals, errors = recorder.communicate("\n")
            self.assertIn("File too large", errors)
            self.assertEqual(recorder.returncode, 3)
            self.assertEqual(self.tags(output), list(range(json.loads(totals)["passes"])))

    def test_what_is_refused(self):
        for words, *options in (
            ("--rotate takes a size", "--rotate=100", "-o", self.folder),
            ("--rotate takes a size", "--rotate=1KB", "-o", self.folder),
            ("--rotate takes a size", "--rotate=soon", "-o", self.folder),
            ("need a folder", "--rotate=1m"),
            ("need a folder", "--keep=2", "-o", "-"),
            ("Not a directory", "--keep=2", "-o", self.file("plain", "mine")),
            ("with its unit", "--slower-than=2"),
            ("needs --slower-than", "--context=2"),
            ("from 0 to 1000", "--slower-than=1us", "--context=1001"),
            ("are for -p and --all", "--snapshot"),
            ("give either", "--all"),
        ):
            self.refused(2, words, "record", *options, "--", "true", cwd=self.scratch)
        self.refused(2, "ends at once", "record", "--snapshot", "--all", "--duration=1h")
        self.refused(2, "events as they are", "record", "--all", "-e", "cycles")


class Everything(Flight):
    def follow(self, *arguments):
        recorder = self.recorder("--all", "-o", f"{self.folder}/", *arguments, presence="all")
        wait_for(self.folder.exists)
        return recorder

    def test_programs_that_come_and_go_while_the_recorder_is_not_looking(self):
        self.start(WRITER, "crash", 5, "earlier").wait()
        (earlier,) = self.rings.iterdir()
        recorder = self.follow()
        self.refused(3, "another `rawpmu record --all`", "record", "--all", "-o", self.capture)
        recorder.send_signal(signal.SIGSTOP)
        self.addCleanup(recorder.send_signal, signal.SIGCONT)
        for i in range(6):
            run(WRITER, "crash" if i % 2 else "count", 100, f"r{i}")
        self.record("-r", 2, "--", WRITER, "count", 50, "recorded")
        recorder.send_signal(signal.SIGCONT)
        wait_for(lambda: list(self.rings.glob("rawpmu.*")) == [earlier])
        self.rawpmu("ctl", "--clean")
        self.assertFalse(earlier.exists())
        self.assertFalse(self.stop(recorder)["loss_unknown"])
        passes = {name: region["passes"] for name, region in self.regions(self.folder).items()}
        self.assertEqual(passes, dict.fromkeys(["recorded", *(f"r{i}" for i in range(6))], 100))
        self.assertEqual(list(self.rings.iterdir()), [])

    def test_two_recorders_that_both_go_on_do_not_each_leave_a_ring_to_the_other(self):
        self.follow()
        script = f"{WRITER} count 50 && read -r _"
        other = self.start(
            RAWPMU, "record", "-o", self.capture, "--", "sh", "-c", script, stdin=subprocess.PIPE
        )
        wait_for(lambda: self.regions(self.folder) and not list(self.rings.glob("rawpmu.*")))
        other.communicate(b"\n")
        self.assertEqual(self.tags(self.capture), self.tags(self.folder))

    def test_one_programs_loss_casts_no_doubt_on_later_files(self):
        recorder = self.follow()
        run("prlimit", "--fsize=1", WRITER, "count", 5)
        wait_for(lambda: self.names() and not list(self.rings.glob("rawpmu.*")))
        self.succeed(WRITER, "count", 5)
        self.assertTrue(wait_for(lambda: self.regions(self.folder))["path"]["loss_unknown"])
        recorder.send_signal(signal.SIGUSR2)
        wait_for(lambda: self.json("report", self.folder)["complete"])
        self.succeed(WRITER, "count", 5)
        self.assertTrue(self.stop(recorder)["loss_unknown"])
        self.assertFalse(self.regions(self.folder / "000002.rawpmu")["path"]["loss_unknown"])

    def test_the_units_command_records_and_stops_cleanly_when_nothing_ran(self):
        unit = (ROOT / "packaging/rawpmu-record.service.in").read_text()
        options = re.search('RECORD_OPTIONS=(.*)"', unit)[1]
        line = re.search("ExecStart=@PREFIX@/bin/rawpmu (.*)", unit)[1]
        command = shlex.split(line.replace("$RECORD_OPTIONS", options).replace("%h", "."))
        self.folder = self.scratch / command[-1]
        for passes in (0, 500):
            service = self.start(RAWPMU, *command, cwd=self.scratch, stderr=subprocess.DEVNULL)
            wait_for(lambda: self.folder.exists() and list(self.rings.glob("rawpmu-all.*")))
            if passes:
                self.succeed(WRITER, "count", passes)
            service.terminate()
            self.assertEqual(service.wait(), 0)
        self.assertEqual(self.regions(self.folder)["path"]["passes"], 500)
