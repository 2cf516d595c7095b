# SPDX-License-Identifier: MIT
"""<rawpmu/bench.h> under each compiler, and its JSON in Google Benchmark's own tool."""

import manual
from support import BUILD, ROOT, Case, run

FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
FLAGS += [f"-I{ROOT}/lib/include"]
TIME = {"RAWPMU_BACKEND": "time"}
COMPARE = ["/usr/bin/python3", "-B", "/usr/share/benchmark/compare.py", "--no-color", "benchmarks"]
# Each function has a constant that is in the object only if its value was kept.
KEPT = """#include <rawpmu/bench.h>
#include <array>
#include <xmmintrin.h>

enum class side : int { buy = 0x1234501 };
struct large { int first; std::array<char, 4096> rest; };
struct pinned { int n; explicit pinned(int m) : n(m) {} pinned(pinned &&) = delete;
                void operator&() = delete; };

void enumeration() { rawpmu_keep(side::buy); }
void variable(int n) { n *= 0x1234502; rawpmu_keep(n); }
void constant(int n) { const int m = n * 0x1234503; rawpmu_keep(m); }
void rvalue(int n) { rawpmu_keep(n * 0x1234504); }
void real(int n) { rawpmu_keep(double(n * 0x1234505)); }
void single(int n) { const float f = float(n * 0x1234506); rawpmu_keep(f); }
void extended(int n) { rawpmu_keep(static_cast<long double>(n * 0x1234507)); }
void big(int n) { rawpmu_keep(large{ n * 0x1234508, {} }); }
void owner(int n) { rawpmu_keep(std::unique_ptr<int>(new int(n * 0x1234509))); }
void immobile(int n) { const pinned p(n * 0x123450a); rawpmu_keep(p); }
void array(int n) { int a[2] = { 0, n * 0x123450b }; rawpmu_keep(a); }
void pointer(int n) { int m = n * 0x123450c; rawpmu_keep(&m); }
void vector(int n) { rawpmu_keep(_mm_set1_ps(float(n * 0x123450d))); }
void truth(int n) { rawpmu_keep(n == 0x123450e); }
void dropped(int n) { n *= 0x123450f; }
void others(volatile char &c) { rawpmu_keep(c); rawpmu_keep(nullptr); rawpmu_keep(truth);
                                rawpmu_keep("text"); rawpmu_keep(&large::first); }

void forms(rawpmu_suite &suite, int &shared)
{
    suite.run("reference", [&]() -> int & { return shared; });
    suite.run("mutable", [shared]() mutable { return ++shared; });
    suite.run("sizes", { 1 }, [](size_t n) { return std::unique_ptr<size_t>(new size_t(n)); });
    suite.run("one input", [] { return std::unique_ptr<int>(); },
              [](std::unique_ptr<int> &p) { return std::move(p); });
    suite.run("captured", std::vector<size_t>{ 1 }, [&](size_t) { shared = 0; }, [&] { shared++; });
    suite.run("number", { 1 }, [](size_t n) { return n; }, [](size_t n) { return n + 1; });
}
"""


class Compilers(Case):
    def test_any_type_is_kept_and_every_form_compiles(self):
        source, output = self.file("kept.cpp", KEPT), self.scratch / "kept.o"
        for compiler, *flags in (
            ("g++", "-std=c++11", "-fno-exceptions", "-Wno-unused-but-set-parameter"),
            ("clang++", "-std=c++20", "-Wno-unused-but-set-parameter"),
        ):
            self.succeed(compiler, "-O2", *FLAGS, *flags, "-c", source, "-o", output)
            code = self.succeed("objdump", "-d", output)
            kept = [n for n in range(1, 16) if f"0x{0x1234500 + n:x}" in code]
            self.assertEqual(kept, list(range(1, 15)), compiler)

    def example(self, *flags):
        source, program = ROOT / "docs/examples/suite.cpp", self.scratch / "suite"
        self.succeed("clang++", "-std=c++11", *FLAGS, source, *flags, "-o", program)
        return run(program, "--seconds=0", env=TIME)

    def test_the_example_prints_the_manuals_table_and_owns_up_to_no_optimiser(self):
        table = self.output(self.example("-O0", f"-L{BUILD}", "-lrawpmu", f"-Wl,-rpath,{BUILD}"))
        self.assertIn("[1] this was compiled without optimisation", table)
        ((_, shown),) = manual.blocks("table")
        unmarked = manual.mismatch(shown, table, lambda line: manual.masked(line.split(" [")[0]))
        self.assertIsNone(unmarked)

    def test_a_disabled_build_needs_no_library_and_says_so(self):
        self.assertIn("built with RAWPMU_DISABLE", self.output(self.example("-DRAWPMU_DISABLE"), 3))


class Comparison(Case):
    def test_compare_py_takes_a_file_and_a_program(self):
        program, saved = BUILD / "tests/programs/suite", self.scratch / "saved.json"
        flags = ["--seconds=0", "--benchmark_repetitions=9", "--benchmark_filter=sleeps/body"]
        with_error = [f"{flags[-1]}|throws/number", f"--benchmark_out={saved}"]
        self.output(run(program, *flags, *with_error, env=TIME), 3)
        compared = self.succeed(*COMPARE, saved, program, *flags, env=TIME)
        self.assertRegex(compared, r"sleeps/body +[-+]\d\.\d+ +[-+]\d\.\d+ +\d{7,} +\d{7,}")
        self.assertRegex(compared, r"sleeps/body_pvalue .*Repetitions: 9 vs 9")
