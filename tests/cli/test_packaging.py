# SPDX-License-Identifier: MIT
"""What a staged install holds, and the promise that the ABI only grows."""

import re

from support import BUILD, RAWPMU, ROOT, Case, in_lab_root, run, uses_lab_root

BASELINE = ROOT / "tests/abi/librawpmu.abi"
COMPLETION = BUILD / "completion.bash"


class Packaging(Case):
    def make(self, *arguments):
        return run("make", "-s", "-C", ROOT, *arguments, env={"MAKEFLAGS": ""})

    def abidiff(self, baseline):
        built = self.file("built.abi", self.succeed(ROOT / "tests/abi/describe"))
        files = map(in_lab_root, (baseline, built))
        return run(ROOT / "tests/lab/enter", "abidiff", "--no-added-syms", *files)

    @uses_lab_root
    def test_the_abi_is_the_baselines(self):
        done = self.abidiff(BASELINE)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        smaller = BASELINE.read_text().replace("size-in-bits='3584'", "size-in-bits='3520'")
        self.assertIn("rawpmu_span", self.abidiff(self.file("smaller.abi", smaller)).stdout)

    def test_prefix_and_destdir(self):
        stage = self.scratch / "a stage"
        settings = [f"DESTDIR={stage}", "PREFIX=/opt/pmu", "LIBDIR=/opt/pmu/lib64"]
        self.assertEqual(self.make("install", *settings).stderr, "")
        self.assertEqual([path.name for path in (stage / "opt").iterdir()], ["pmu"])
        prefix = stage / "opt/pmu"
        self.assertIn("libdir=/opt/pmu/lib64\n", (prefix / "lib64/pkgconfig/rawpmu.pc").read_text())
        self.assertIn(
            b"/opt/pmu/share/rawpmu/events\0", (prefix / "lib64/librawpmu.so").read_bytes()
        )
        for command in re.findall(r"^  (\w+)", self.rawpmu("--help"), re.MULTILINE):
            page = (prefix / f"share/man/man1/rawpmu-{command}.1").read_text().replace("\\-", "-")
            for option in re.findall(r"--[a-z-]+", self.rawpmu(command, "--help")):
                self.assertIn(option, page)
        for link in (prefix / "share/man/man3").iterdir():
            self.assertRegex(link.read_text(), rf"{link.stem}(\\fP|\b)")
        self.assertEqual(self.make("uninstall", *settings).returncode, 0)
        self.assertEqual([path for path in stage.rglob("*") if not path.is_dir()], [])

    def test_missing_kernel_headers_are_named(self):
        done = self.make("kmod", f"KDIR={self.scratch}")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("install linux-headers-", done.stderr)

    def complete(self, *typed):
        """What bash offers for the last of these words."""
        script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _rawpmu "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
        return self.succeed("bash", "-c", script, COMPLETION, RAWPMU, *typed).split()

    def test_completion(self):
        self.assertEqual(self.make("build/completion.bash").stderr, "")
        for typed, offered in {
            "re": "record report",
            "profile --sl": "--slowest",
            "stat -e cycles,branch-mis": "cycles,branch-misses",
            "record -e @ta": "@tail",
            "stat -M ip": "ipc",
        }.items():
            self.assertEqual(self.complete(*typed.split())[:2], offered.split())

    def test_the_parser_help_man_page_and_completion_have_the_same_flags(self):
        self.assertEqual(self.make("man", "build/completion.bash").stderr, "")
        commands = re.findall(r"^  (\w+)", self.rawpmu("--help"), re.MULTILINE)
        self.assertEqual(self.complete(""), sorted(commands))
        for command in commands:
            helped = self.rawpmu(command, "--help")
            page = (BUILD / f"man/rawpmu-{command}.1").read_text().replace("\\-", "-")
            flags = set(self.complete(command, "--")) - {"--help"}
            for text in (helped, page):
                self.assertEqual(set(re.findall(r"--[a-z][a-z-]+", text)), flags, command)
            for term in re.findall(r"^  (-\w, --[a-z-]+)", helped, re.MULTILINE):
                self.assertIn(f"\\fB{term}", page)
            for flag in flags:
                # A flag that takes a value takes the first --help as that.
                done = run(RAWPMU, command, flag, "--help", "--help")
                self.assertRegex(done.stdout + done.stderr, "^Usage: |'--help'", flag)
