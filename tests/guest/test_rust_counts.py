# SPDX-License-Identifier: MIT
"""Rust programs count exactly, however they are optimised and however they find the library."""

import collections
import json
import re
import shutil

import manual
from guest import HIDE_SYMBOLS, SKYLAKE, ZEN4, GuestCase, on, slow, slow_on
from support import BUILD, ROOT
from test_rust import CRATE, TARGET, cargo

# (instructions, branches) of each span, and of each pass and then its stages
EXACT = {
    "local-0": [(0, 0)],
    "argument-0": [(0, 0)],
    "heap-0": [(0, 0)],
    "local-20": [(20, 0)],
    "local": [(0, 0)],
    "member": [(0, 0)],
    "staged": [(70, 0), (0, 0), (30, 0), (0, 0), (40, 0)],
    "attached": [(13, 4), (3, 1), (10, 3)],
    "unwinding": [(2, 2), (0, 0), (2, 2), (0, 0)],
}
# Rust 1.63 never inlines a drop for unwinding, so it stores the guard for one.
GUARD_STORED = [(3, 2), (1, 0), (2, 2), (0, 0)]
SMALL_RINGS = "RAWPMU_RING_MIB=1"
BUILDS = {
    "lto": {"CARGO_PROFILE_RELEASE_LTO": "fat", "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1"},
    "abort": {"CARGO_PROFILE_RELEASE_PANIC": "abort"},
    "level-2": {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "2"},
    "small": {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "s"},
    "fixed": {"RUSTFLAGS": "-Crelocation-model=static"},
}


def recorded(program, backend="module"):
    record = f"{SMALL_RINGS} RAWPMU_BACKEND={backend} rawpmu record -o /run/rust.rawpmu {program}"
    return f"{record} && rawpmu export -f jsonl /run/rust.rawpmu"


def counts_in(printed):
    """For each name, every different result that was not disturbed."""
    found = collections.defaultdict(list)
    for line in printed.splitlines():
        if line.startswith("{"):
            row = json.loads(line)
            if row["flags"]:
                continue
            name = row["region"]
            counts = [tuple(part["counts"].values()) for part in (row, *row["stages"])]
        else:
            name, *numbers = line.split()
            counts = [tuple(map(int, numbers))]
        if counts not in found[name]:
            found[name].append(counts)
    return dict(found)


class Rust(GuestCase):
    def build(self, example, target=TARGET, **settings):
        settings["CARGO_TARGET_DIR"] = str(target)
        self.output(cargo("build", "--release", "--example", example, **settings))
        return target / "release/examples" / example

    def check_exact(self, commands):
        is_old = int(self.succeed("rustc", "--version").split(".")[1]) < 95
        for name, result in self.in_guest(commands).items():
            with self.subTest(name):
                found = counts_in(self.output(result))
                expected = {shape: [counts] for shape, counts in EXACT.items()}
                if is_old and found.get("unwinding") == [GUARD_STORED]:
                    expected["unwinding"] = [GUARD_STORED]
                self.assertEqual(found, expected)

    @slow_on(ZEN4)
    @on(SKYLAKE, ZEN4)
    def test_counts_are_exact(self):
        self.check_exact({"release": recorded(self.build("exact"))})

    @slow
    @on(SKYLAKE, ZEN4)
    def test_every_backend_and_fence(self):
        program = self.build("exact")
        self.check_exact(
            {
                f"{backend} {fence}": recorded(f"{program} {fence}", backend)
                for backend in ("module", "perf")
                for fence in ("lfence", "none", "serialize")
            }
        )

    @slow
    @on(SKYLAKE)
    def test_other_ways_to_optimise(self):
        built = {way: self.build("exact", self.scratch / way, **BUILDS[way]) for way in BUILDS}
        self.check_exact({way: recorded(program) for way, program in built.items()})

    @slow
    @on(SKYLAKE)
    def test_options_that_choose_counters(self):
        printed = self.output(self.shell(recorded(f"--cpu 1 {self.build('endings')}")))
        rows = [json.loads(line) for line in printed.splitlines()[1:]]

        def counters_read(part):
            return sum(count is not None for count in part["counts"].values())

        few = {counters_read(row) for row in rows if row["region"] == "one-counter"}
        self.assertEqual(few, {1})
        tsc_marks = next(row for row in rows if row["region"] == "values")
        self.assertEqual(list(map(counters_read, (tsc_marks, *tsc_marks["stages"]))), [4, 0, 0])

    @slow
    @on(SKYLAKE)
    def test_bpftrace_finds_the_tracepoint(self):
        program = self.build("endings")
        script = f'usdt:{program}:rawpmu:slow_pass {{ printf("slow: %s %d\\n", str(arg0), arg1); }}'
        trace = f"{HIDE_SYMBOLS}; {SMALL_RINGS} taskset -c 1 bpftrace -q -e '{script}' -c {program}"
        self.assertEqual(re.findall("slow: (.*)", self.output(self.shell(trace))), ["exceeded 7"])

    @slow
    @on(SKYLAKE)
    def test_the_manual_as_a_program_of_its_own(self):
        ((_, dependencies),) = manual.blocks("toml")
        package = '[package]\nname = "span"\nversion = "0.1.0"\nedition = "2021"\n'
        self.file("Cargo.toml", package + dependencies.replace("../rawpmu", str(ROOT)))
        shutil.copytree(CRATE / "examples", self.scratch / "src/bin")

        def build(**settings):
            settings |= {"CARGO_TARGET_DIR": "target", "PKG_CONFIG_LIBDIR": str(self.scratch)}
            return cargo("build", "--release", cwd=self.scratch, **settings)

        def install(version):
            template = (ROOT / "packaging/rawpmu.pc.in").read_text()
            self.file(
                "rawpmu.pc", template.replace("@LIBDIR@", str(BUILD)).replace("@VERSION@", version)
            )

        self.assertIn("cannot find /nowhere/librawpmu.a", build(RAWPMU_LIB_DIR="/nowhere").stderr)
        self.assertIn("pkg-config finds no rawpmu", build().stderr)
        install("0.1.0")
        self.assertIn("pkg-config finds no rawpmu", build().stderr)
        install(self.rawpmu("--version").split()[1])
        self.output(build())

        for _, block in manual.blocks("console"):
            commands = [line[2:] for line in block.splitlines() if line.startswith("$ ")]
            shown = "".join(line for line in block.splitlines(True) if not line.startswith("$ "))
            printed = self.output(self.shell(f"exec 2>&1; {' && '.join(commands)}"))
            compare = manual.mismatch if "rawpmu report" in block else manual.exact_mismatch
            self.assertIsNone(compare(shown, printed))
