# SPDX-License-Identifier: MIT
"""profile -i on made-up files in perf's other forms, and perf's habits at rawpmu's commands."""

import json
import os
import re
import struct
from pathlib import Path

import captures
from samples import BASE, CYCLES, PID, addresses, perf_data, record, sample
from support import BUILD, RAWPMU, Case, run, shares

HOTSPOTS = BUILD / "tests/programs/hotspots"
IP, TID, TIME, READ, CALLCHAIN, ID, BRANCHES = 1, 2, 4, 16, 32, 64, 2048
ID_AND_GROUP = 4 | 8
EXCLUDE_KERNEL = 1 << 5
KERNEL = 0xFFFFFFFF81000000


def attributes(fields, config=0, bits=0, read_format=0, branches=0):
    return struct.pack("<2I5Q24xQ", 0, 80, config, 1, fields, read_format, bits, branches)


def stream(events, records):
    """As `perf record -o -` writes. The events' ids count from 1."""
    described = [record(64, event + struct.pack("<Q", 1 + i)) for i, event in enumerate(events)]
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(described + records)


def old_mapping(path, start=BASE, size=1 << 24, offset=0, pid=PID, misc=2):
    return record(1, struct.pack("<2I3Q", pid, pid, start, size, offset) + path + b"\0", misc)


def bare_sample(address, *more, pid=PID, misc=2):
    return record(9, struct.pack(f"<Q2I{len(more)}Q", address, pid, pid, *more), misc)


def listed_id(path, build_id, misc=2):
    return record(67, struct.pack("<i24s", -1, build_id) + path + b"\0", misc)


def feature(number, text):
    return record(80, struct.pack("<QI64s", number, 64, text))


THIS_KERNEL = feature(4, os.uname().release.encode())


class Files(Case):
    def setUp(self):
        super().setUp()
        self.compute = addresses(HOTSPOTS)["compute"]
        self.mapped = old_mapping(bytes(HOTSPOTS))

    def read(self, content, *options, **env):
        """Returns the samples of each function, and the notes."""
        settings = {"PERF_BUILDID_DIR": str(self.scratch), **env}
        done = run(
            RAWPMU, "profile", "--json", "-i", self.file("in", content), *options, env=settings
        )
        self.assertIn(done.returncode, (0, 4), done.stderr)
        self.report = json.loads(done.stdout)
        return shares(self.report, key="samples"), " ".join(self.report["notes"])

    def pretend_perf(self, script):
        self.file("perf", f"#!/bin/sh\nPATH={os.environ['PATH']}\n{script}\n").chmod(0o755)
        return {"PATH": str(self.scratch)}

    def test_an_old_stream_with_no_times_and_no_names(self):
        content = stream([attributes(IP | TID)], [self.mapped, bare_sample(self.compute)])
        self.assertEqual(self.read(content)[0], {"compute": 1})
        self.assertEqual(self.report["events"][0]["event"], "cycles")

    def test_a_compressed_record_may_span_two(self):
        plain = self.mapped + bare_sample(self.compute) * 3
        frame = b"\x28\xb5\x2f\xfd\0\0" + (len(plain) << 3).to_bytes(3, "little") + plain
        parts = [record(83, struct.pack("<Q", len(p)) + p) for p in (frame[:-30], frame[-30:])]
        self.assertEqual(self.read(stream([attributes(IP | TID)], parts))[0], {"compute": 3})

    def test_a_leader_samples_for_its_group(self):
        counts = [(self.compute, 10, 0), (1, 40, 7), (self.compute, 100, 10)]
        events = [attributes(IP | TID | READ | ID, c, read_format=ID_AND_GROUP) for c in (0, 3)]
        records = [bare_sample(at, 1, 2, first, 1, second, 2) for at, first, second in counts]
        self.read(stream(events, [self.mapped, *records]))
        self.assertEqual(shares(self.report), {"compute": 0.7, None: 0.3})
        self.assertEqual(shares(self.report, 1), {"compute": 0.3, None: 0.7})

    def test_many_events(self):
        events = [attributes(IP | TID | ID, 100 + config) for config in range(70)]
        records = [bare_sample(self.compute, 1 + i) for i in (*range(66), 99)]
        _, notes = self.read(stream(events, [self.mapped, *records]))
        self.assertEqual(len(self.report["events"]), 64)
        self.assertIn("6 more events, with 2 samples, are left out", notes)
        self.assertIn("1 records are damaged or of no known event", notes)

    def test_samples_in_other_modes_are_counted(self):
        records = [self.mapped, bare_sample(KERNEL, misc=1), bare_sample(self.compute, misc=5)]
        _, notes = self.read(stream([attributes(IP | TID, bits=EXCLUDE_KERNEL)], records))
        self.assertEqual(
            {row["binary"] for row in self.report["functions"]}, {"[kernel]", "[guest]"}
        )
        self.assertIn("1 of the samples of cycles:u skidded into the kernel", notes)
        _, notes = self.read(perf_data([sample([KERNEL], misc=1)] * 2, [CYCLES]))
        self.assertIn("2 more samples of cycles:u were in the kernel", notes)

    def test_what_comes_before_a_cut_is_read(self):
        whole = stream([attributes(IP | TID)], [self.mapped, *[bare_sample(self.compute)] * 5])
        found, notes = self.read(whole[:-4])
        self.assertEqual(found, {"compute": 4})
        self.assertIn("20 bytes of", notes)

    def test_a_file_that_perf_did_not_finish(self):
        table = attributes(IP | TID) + bytes(16)
        header = struct.pack("<8s8Q32x", b"PERFILE2", 104, 96, 104, 96, 200, 0, 0, 0)
        found, notes = self.read(header + table + self.mapped + bare_sample(self.compute))
        self.assertEqual(found, {"compute": 1})
        self.assertIn("perf had not finished it", notes)

    def test_a_trace_is_decoded_by_perf_or_left_out(self):
        trace = record(71, struct.pack("<Q32x", 16)) + bytes(16)
        tracer = struct.pack("<I", 8) + attributes(IP | TID | ID)[4:]
        events = [attributes(IP | TID | ID), tracer]
        samples = [self.mapped, bare_sample(self.compute, 1)]
        decoded = self.file("decoded", stream(events, samples * 2))
        perf = self.pretend_perf(f'cat {decoded} >"$6"')
        rebuilt = THIS_KERNEL + listed_id(b"[kernel.kallsyms]", b"\1" * 20, misc=1)
        for kernel, env, count, note in [
            (rebuilt, perf, 1, "16 bytes is left out: the file is not known"),
            (THIS_KERNEL, perf, 2, "made samples of a hardware trace of 16 bytes"),
            (THIS_KERNEL, {"PATH": "/nowhere"}, 1, "16 bytes is left out: perf is needed"),
            (feature(4, b"2.6.32"), perf, 1, "16 bytes is left out: the file is not known"),
        ]:
            found, notes = self.read(stream(events, [kernel, trace, *samples]), **env)
            self.assertEqual(found, {"compute": count})
            self.assertIn(note, notes)
            self.assertEqual([event["event"] for event in self.report["events"]], ["cycles"])
            self.assertNotIn("more events", notes)

    def test_only_this_kernels_vdso_is_named(self):
        start = 0x7FFF00000000
        records = [old_mapping(b"[vdso]", start, 0x4000)]
        records += [bare_sample(start + at) for at in range(0, 0x4000, 8)]
        for kernel, named in [(THIS_KERNEL, True), (feature(4, b"2.6.32"), False), (b"", False)]:
            found, _ = self.read(stream([attributes(IP | TID)], [kernel, *records]))
            self.assertEqual(any(found), named, kernel)

    def test_lbr_stacks_come_from_perf(self):
        event = attributes(IP | TID | TIME | CALLCHAIN | BRANCHES, branches=1 << 11)
        content = stream([event], [self.mapped, bare_sample(self.compute, 5, 0, 0)])
        frames = [addresses(HOTSPOTS)[name] - BASE for name in ("compute", "main")]
        script = f"{PID} 0.000000005:\n" + "".join(f"\t{at:x} ({HOTSPOTS})\n" for at in frames)
        folded = self.scratch / "folded"
        self.read(content, "--folded", folded, **self.pretend_perf(f"echo '{script}'"))
        self.assertEqual(folded.read_text(), "main;compute 1\n")
        _, notes = self.read(content, **self.pretend_perf("echo no luck >&2; exit 1"))
        self.assertRegex(notes, "failed with status 1: no luck.* 1 samples have no callers")

    def test_a_kernel_that_has_moved_is_named_from_the_cache(self):
        cached = self.scratch / ".build-id/01" / ("01" * 19)
        cached.mkdir(parents=True)
        symbols = [(0, "T _text"), (0x100, "t schedule"), (0x100000, "t poll\t[a_nic]")]
        (cached / "kallsyms").write_text("".join(f"{KERNEL + a:x} {s}\n" for a, s in symbols))
        for moved, module in [(0, "poll"), (0x200000, None)]:
            start = KERNEL + moved
            records = [
                listed_id(b"[kernel.kallsyms]", b"\1" * 20, misc=1),
                old_mapping(b"[kernel.kallsyms]_text", start, 0x1000, start, misc=1),
                old_mapping(b"/lib/a-nic.ko.xz", start + 0x100000, 0x1000, misc=1),
                *(bare_sample(start + at, misc=1) for at in (0x108, 0x100008)),
            ]
            found, _ = self.read(stream([attributes(IP | TID)], records))
            self.assertEqual(found, {"schedule": 1, module: 1})

    def test_a_kernel_of_unknown_origin_does_not_get_this_ones_names(self):
        text = re.search(r"(\w+) T _text\n", Path("/proc/kallsyms").read_text())
        start = int(text[1], 16) if text else 0
        if not start:
            self.skipTest("the kernel hides its addresses from this user")
        image = old_mapping(b"[kernel.kallsyms]_text", start, 1 << 24, start, misc=1)
        for kernel, named in [(THIS_KERNEL, True), (b"", False)]:
            records = [kernel, image, bare_sample(start + 0x10000, misc=1)]
            self.assertEqual(any(self.read(stream([attributes(IP | TID)], records))[0]), named)

    def test_files_of_other_machines_do_not_get_our_names(self):
        for first, named, reason in [
            (feature(6, b"aarch64"), None, "another architecture"),
            (listed_id(bytes(HOTSPOTS), b"x" * 20), None, "has changed since"),
            (feature(4, b"2.6.32"), "compute", "from another system"),
        ]:
            records = [first, self.mapped, bare_sample(self.compute)]
            found, notes = self.read(stream([attributes(IP | TID)], records))
            self.assertEqual(found, {named: 1})
            self.assertIn(reason, notes)

    def test_a_jit_map(self):
        pid = os.getpid()
        with open(f"/tmp/perf-{pid}.map", "x", encoding="ascii") as listing:
            self.addCleanup(os.unlink, listing.name)
            listing.write("1000 10 replaced\n0x1000 0x10 JS:*a b@c\r\nnonsense\n")
        records = [old_mapping(b"//anon", 0x1000, pid=pid)]
        records += [bare_sample(at, pid=pid) for at in (0x100F, 0x1010)]
        found, _ = self.read(stream([attributes(IP | TID)], records))
        self.assertEqual(found, {"JS:*a b@c": 1, None: 1})

    def test_other_files_are_refused_for_the_right_reason(self):
        for content, reason in [
            (b"2ELIFREP" + bytes(200), "big-endian"),
            (b"PERFFILE" + bytes(200), "first format"),
            (stream([attributes(0)], [feature(19, b"")]), "perf stat report"),
            (captures.header() + captures.END, "use `rawpmu report`"),
        ]:
            self.refused(2, reason, "profile", "-i", self.file("in", content))


class Habits(Case):
    def test_the_command_that_does_the_job_is_named(self):
        self.file("perf.data", perf_data([]))
        for line, advice in [
            ("record -g -F 99 true", "`rawpmu profile`"),
            ("record -o x --call-graph=dwarf true", "`rawpmu profile`"),
            ("record -a", "`perf record`"),
            ("report -i perf.data", "`rawpmu profile -i FILE`"),
            ("report --stdio", "`rawpmu profile -i perf.data`"),
            ("report", "`rawpmu profile -i perf.data`"),
            *((f"{c} perf.data", "`rawpmu profile -i perf.data`") for c in ("explain", "export")),
            ("diff perf.data perf.data", "`rawpmu profile -i perf.data`"),
            ("profile perf.data", "give -i"),
            ("profile -F 99 -ga true", "-a is an option of perf's: give it to `perf record`"),
            ("top -g", "`perf top`"),
            ("annotate", "`perf annotate`"),
            ("c2c record", "`perf c2c`"),
        ]:
            with self.subTest(line):
                self.refused(2, advice, *line.split(), cwd=self.scratch)

    def test_values_and_a_programs_own_options_are_left_alone(self):
        self.refused(2, "cannot open -a", "profile", "-q", "--stdio", "-qi", "-a")
        done = run(RAWPMU, "record", "-o", self.scratch / "out", "echo", "-g")
        self.assertIn("-g\n", done.stdout)
