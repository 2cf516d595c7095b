#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Breaks a copy of the project in one way at a time, and fails unless the tests notice.

Usage: mutations.py [NAME...]   It prints TAP.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def in_lab(cpu, *selftests):
    return ["tests/lab/run", "--cpu", cpu, "--", "tests/selftests/run", *selftests]


def unit(name):
    return [f"build/tests/unit/{name}"]


# name: (file, right, wrong, the test that should fail)
BOOKS = [sys.executable, "-B", "tests/cli/tap.py", "test_books.Property"]
MUTATIONS = {
    "extra MSR not restored": (
        "kmod/counters.c",
        "restore_register(&running->extra);",
        "(void)0;",
        in_lab("skylake", "registers"),
    ),
    "wrong mask for a fixed counter": (
        "kmod/counters.c",
        "running->control.mask = FIXED_FIELD << shift;",
        "",
        in_lab("skylake", "registers"),
    ),
    "wrap not hidden from perf": (
        "kmod/observe.c",
        "rawpmu_hide_wraps(session);",
        "",
        in_lab("zen4", "registers"),
    ),
    "page fault not flagged": (
        "kmod/observe.c",
        "atomic64_add(RAWPMU_WORD_FAULT, session->word);",
        "(void)0;",
        in_lab("zen4", "flags"),
    ),
    "overwrite not noticed": (
        "kmod/observe.c",
        "!rawpmu_registers_hold(session)",
        "false",
        in_lab("zen4", "registers"),
    ),
    "child keeps rdpmc": (
        "kmod/grant.c",
        "atomic_set(grants_of(vma->vm_mm), 0);",
        "",
        in_lab("skylake", "processes"),
    ),
    "anyone counts the kernel": (
        "kmod/counters.c",
        "|| perfmon_capable()",
        "|| true",
        in_lab("skylake", "refusals"),
    ),
    "interrupt bit allowed": (
        "kmod/intel.c",
        "0xff84ffffULL",
        "0xff94ffffULL",
        in_lab("skylake", "device"),
    ),
    "loss not flagged": (
        "kmod/claim.c",
        "atomic64_or(RAWPMU_WORD_LOST, session->word);",
        "",
        in_lab("skylake", "device"),
    ),
    "difference not masked": (
        "lib/probe/session/results.c",
        "reading(&span->count[event][0])) &",
        "reading(&span->count[event][0])) | 0 *",
        unit("probes"),
    ),
    "a closed pass published again": (
        "lib/probe/recorder/publish.c",
        "return !was_closed;",
        "return true;",
        ["tests/selftests/run", "races"],
    ),
    "a handler let into a busy region": (
        "lib/probe/recorder/state.h",
        "return is_open(r, state - STATE_BUSY);",
        "return r->limit == r->short_limit && is_open(r, state - STATE_BUSY);",
        ["tests/selftests/run", "races"],
    ),
    "time away not flagged": (
        "lib/common/format/word.h",
        " || state & RAWPMU_WORD_AWAY",
        "",
        in_lab("skylake", "flags"),
    ),
    "an ended ring not left for its recorder": (
        "lib/probe/recorder/own_files.c",
        "if (!worth_saving || !is_awaited(file))",
        "if (!worth_saving || file)",
        BOOKS,
    ),
    "a failed region not reported": (
        "lib/probe/recorder/region.c",
        "report_loss(text);",
        "",
        BOOKS,
    ),
    "torn records kept": (
        "lib/analysis/live/copy.c",
        "torn = MIN(MAX(oldest_whole(head, capacity), first) - first, count);",
        "torn = 0;",
        unit("ring"),
    ),
    "a moved branch's path has too few jumps": (
        "lib/analysis/prologue/rewrite.c",
        "unsigned int i = 1; i < moved->detours;",
        "unsigned int i = 2; i < moved->detours;",
        unit("prologue"),
    ),
    "padding that is fallen through takes a jump": (
        "lib/analysis/prologue/padding.c",
        "ends_path(last) &&",
        "",
        unit("prologue"),
    ),
    "jumps into a prologue not noticed": (
        "lib/analysis/prologue/references.c",
        "add_marks(image, instruction->target, MARK_JUMPED_TO);",
        "(void)0;",
        [sys.executable, "-B", "tests/prologues/survey.py"],
    ),
}


def build(copy):
    targets = ["selftests", "build/tests/unit/probes", "build/tests/unit/ring", "lab-newest"]
    targets += ["all", "build/tests/programs/restless"]
    targets += ["build/tests/unit/prologue", "build/tests/prologues/place"]
    subprocess.run(["make", "-s", "-j2", "events", *targets], cwd=copy, check=True)


def run(copy, test):
    return subprocess.run(
        test, cwd=copy, capture_output=True, text=True, errors="replace", check=False
    )


def is_caught(copy, file, right, wrong, test):
    original = (copy / file).read_text()
    if original.count(right) != 1:
        sys.exit(f"{file} does not have this just once: {right}")
    (copy / file).write_text(original.replace(right, wrong))
    build(copy)
    caught = run(copy, test).returncode != 0
    (copy / file).write_text(original)
    return caught


def main(names):
    chosen = {name: MUTATIONS[name] for name in names or MUTATIONS}
    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(
            shutil.copytree(ROOT, f"{folder}/copy", ignore=shutil.ignore_patterns("build", ".git"))
        )
        build(copy)
        for test in {tuple(mutation[-1]) for mutation in chosen.values()}:
            done = run(copy, test)
            if done.returncode:
                output = done.stdout + done.stderr
                sys.exit(f"{output}this fails with nothing broken: {' '.join(test)}")
        for number, (name, mutation) in enumerate(chosen.items(), 1):
            caught = is_caught(copy, *mutation)
            survivors += not caught
            print(f"{'ok' if caught else 'not ok'} {number} a test catches: {name}", flush=True)
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
