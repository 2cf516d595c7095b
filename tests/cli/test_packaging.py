# SPDX-License-Identifier: MIT
"""What a staged install holds, and the promise that the ABI only grows."""

import lzma
import re
import sys

import manual
from support import BUILD, RAWPMU, ROOT, Case, in_lab_root, run, uses_lab_root

# For each library: a public structure, and its size in bits.
STRUCTURES = {"librawpmu": ("rawpmu_span", 3584), "librawpmu-analysis": ("rawpmu_passes_opts", 512)}
USE_PACKAGE = """
import rawpmu, pathlib, sys
print(rawpmu.read(sys.argv[1]).description["regions"][0]["passes"])
print(rawpmu.explain(sys.argv[1])["regions"][0]["verdict"])
for path in pathlib.Path(rawpmu.__path__[0]).glob("_native/*"):
    print(path.resolve())
"""
HOOK_LIBRARIES = ["librawpmu-hook.so", "librawpmu-preload.so"]
COMPLETION = BUILD / "completion.bash"


class Packaging(Case):
    def make(self, *arguments):
        return run("make", "-s", "-C", ROOT, *arguments, env={"MAKEFLAGS": ""})

    def abidiff(self, library, baseline):
        built = self.file("built.abi", self.succeed(ROOT / "tests/abi/describe", library))
        files = map(in_lab_root, (baseline, built))
        return run(ROOT / "tests/lab/enter", "abidiff", "--no-added-syms", *files)

    @uses_lab_root
    def test_the_abi_is_the_baselines(self):
        for library, (structure, bits) in STRUCTURES.items():
            baseline = ROOT / f"tests/abi/{library}.abi"
            done = self.abidiff(library, baseline)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            smaller = baseline.read_text().replace(f"bits='{bits}'", f"bits='{bits - 64}'")
            self.assertIn(structure, self.abidiff(library, self.file("less.abi", smaller)).stdout)

    def stored_capture(self):
        packed = (ROOT / "tests/fixtures/manual/capture.rawpmu.xz").read_bytes()
        return self.file("capture.rawpmu", lzma.decompress(packed))

    def use_python_package(self, folder, home):
        """It must work with the library and the command that are under `home`."""
        command = [sys.executable, "-Bc", USE_PACKAGE, self.stored_capture()]
        output = self.succeed(*command, env={"PYTHONPATH": str(folder)}, cwd=self.scratch)
        passes, verdict, *native = output.splitlines()
        self.assertEqual((passes, verdict), ("8000", "explained"))
        self.assertEqual([path.startswith(f"{home}/") for path in native], [True, True])
        self.assertTrue((folder / "rawpmu/py.typed").is_file())

    def test_pip_installs_from_the_checkout_with_no_network(self):
        target = self.scratch / "packages"
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
        options = ["--no-index", "--target", target, ROOT / "lib/python"]
        quiet = {"MAKEFLAGS": "", "PYTHONDONTWRITEBYTECODE": "1"}
        self.succeed(*pip, "install", *options, env=quiet)
        self.use_python_package(target, target)

    def test_the_manuals_reader_in_c_and_cpp(self):
        (source,) = (text for label, text in manual.blocks("c") if label == "reader")
        capture, program = self.stored_capture(), self.scratch / "reader"
        (slow,) = self.json("report", capture, "--where", "ns > 300")["regions"]
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT}/lib/include", "-o", program]
        library = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lrawpmu-analysis"]
        cpp = ["clang++", "-std=c++11", "-xc++", "-Wno-c++20-designator"]
        for compiler in (["gcc", "-std=c99"], cpp):
            self.succeed(*compiler, *flags, self.file("reader.c", source), *library)
            self.assertEqual(self.succeed(program, capture), f"{slow['passes']} slow passes\n")
        self.assertIn("no capture was named", run(program).stderr)

    def needs(self, library):
        needed = re.findall(r"NEEDED +(\S+?)\.so", self.succeed("objdump", "-p", library))
        return set(needed) - {"ld-linux-x86-64"}

    def test_only_the_command_needs_the_decoder(self):
        for name in ("librawpmu.so", *HOOK_LIBRARIES):
            self.assertEqual(self.needs(BUILD / name), {"libc"})
        self.assertNotIn("libZydis", self.needs(BUILD / "librawpmu-analysis.so"))

    def check_hook_libraries(self, prefix):
        libraries = sorted((prefix / "lib64/rawpmu").iterdir())
        self.assertEqual([path.name for path in libraries], HOOK_LIBRARIES)
        for path in (prefix / "bin/rawpmu", *libraries):
            self.assertFalse(bytes(BUILD) in path.read_bytes(), f"{path} names the build")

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
        self.check_hook_libraries(prefix)
        for command in re.findall(r"^  (\w+)", self.rawpmu("--help"), re.MULTILINE):
            page = (prefix / f"share/man/man1/rawpmu-{command}.1").read_text().replace("\\-", "-")
            for option in re.findall(r"--[a-z-]+", self.rawpmu(command, "--help")):
                self.assertIn(option, page)
        for link in (prefix / "share/man/man3").iterdir():
            self.assertRegex(link.read_text(), rf"{link.stem}(\\fP|\b)")
        self.assertIn(
            "-lrawpmu-analysis", (prefix / "lib64/pkgconfig/rawpmu-analysis.pc").read_text()
        )
        unit = (prefix / "lib/systemd/user/rawpmu-record.service").read_text()
        self.assertIn("ExecStart=/opt/pmu/bin/rawpmu record", unit)
        (python,) = prefix.glob("lib/python3*/*-packages")
        self.use_python_package(python, prefix)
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
