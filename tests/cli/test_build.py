# SPDX-License-Identifier: MIT
"""A newcomer's first commands, and the script that keeps the layers apart."""

import os

from support import ROOT, Case, run


class FirstCommands(Case):
    def setUp(self):
        """Anything that tries to install a package leaves a file called `installing`."""
        super().setUp()
        for name in ("apt-get", "sudo", "mmdebstrap"):
            self.file(name, f"#!/bin/sh\ntouch '{self.scratch}/installing'; exit 1\n").chmod(0o755)
        self.env = {"MAKEFLAGS": "", "PATH": f"{self.scratch}:{os.environ['PATH']}"}

    def tearDown(self):
        self.assertFalse((self.scratch / "installing").exists())

    def test_make_names_the_missing_packages(self):
        for header in ("jsmn.h", "zlib.h", "Zydis/Zydis.h"):
            (self.scratch / header).parent.mkdir(exist_ok=True)
            self.file(header, "#error missing\n")
        settings = [f"BUILD={self.scratch}/build", f"CPPFLAGS=-I{self.scratch}"]
        done = run("make", "-s", "-C", ROOT, *settings, env=self.env)
        self.assertIn("sudo apt-get install libjsmn-dev libzydis-dev zlib1g-dev\n", done.stderr)
        self.assertNotEqual(done.returncode, 0)

    def test_the_demo_is_native_where_the_lab_cannot_be_built(self):
        if os.path.exists("/dev/rawpmu"):
            self.skipTest("with the module loaded, the demo needs no lab")
        unusable = {"RAWPMU_CACHE": str(self.file("a file", "") / "cache")}
        # The demo writes into build/, where another test may be running it too.
        (self.scratch / "build").mkdir()
        for name in ("scripts", "tests", "build/rawpmu", "build/examples"):
            (self.scratch / name).symlink_to(ROOT / name)
        done = run(self.scratch / "scripts/demo", env=self.env | unusable)
        self.assertRegex(self.output(done), r"(?s)time backend.*p99.*The demo ends here")
        self.assertRegex(done.stderr, "the lab (needs a folder at|can be built only on)")


class Layers(Case):
    def faults(self, files):
        """Of a project with these files: {path: C source}."""
        for name, source in files.items():
            path, built = self.scratch / name, self.scratch / "build/obj" / name
            for folder in (path.parent, built.parent):
                folder.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
            if path.suffix == ".c":
                self.succeed("cc", "-w", "-c", path, "-o", built.with_suffix(".o"))
        done = run(ROOT / "scripts/check-layers", cwd=self.scratch)
        self.assertEqual(done.returncode, bool(done.stderr))
        return done.stderr

    def test_each_rule(self):
        def calls(name, other):
            return f"void {other}(void); void {name}(void) {{ {other}(); }}\n"

        lawful = {
            "lib/common/a/a.c": "void common(void) {}\n",
            "lib/analysis/b/b.c": calls("analysis", "common"),
            "lib/probe/c/c.c": calls("probe", "common"),
            "cli/commands/one.c": calls("one", "analysis"),
            "cli/main.c": calls("start", "one"),
        }
        self.assertEqual(self.faults(lawful), "")
        faults = self.faults(
            {
                "lib/probe/c/up.c": calls("up", "analysis"),
                "lib/analysis/b/quit.c": calls("quit", "exit"),
                "cli/commands/two.c": calls("two", "one"),
                "lib/common/d/d.c": calls("there", "common"),
                "lib/common/a/back.c": calls("back", "there"),
                "lib/common/a/a.h": '#include "../d/d.h"\n',
            }
        )
        for fault in (
            "up.c uses analysis, but lib/probe may not use lib/analysis",
            "quit.c uses exit, but only cli may print or exit",
            "two.c uses one, but only the top of cli may use a command",
            "a loop between folders: lib/common/",
            "no include may start with ../",
        ):
            self.assertIn(fault, faults)
