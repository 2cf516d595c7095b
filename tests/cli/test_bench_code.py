# SPDX-License-Identifier: MIT
"""RAWPMU_CODE as a user's compiler builds it, with today's header and with the released one."""

from support import BUILD, ROOT, Case

PROGRAM = """#include <rawpmu.h>
#include <stdio.h>
#include <unistd.h>

struct slow {
    slow() { if (SLEEPS) usleep(1); }
    ~slow() { if (SLEEPS) usleep(1); }
};
RAWPMU_CODE(square, slow around; uint64_t x = 3, x *= x; RAWPMU_KEEP(x));

int main()
{
    struct rawpmu_cost ns;
    struct rawpmu_error error;

    square.once(NULL);
    for (int trial = 0; trial < TRIALS; trial++) {
        if (rawpmu_bench(&square, "", NULL, &ns, 1, &error) < 0)
            return puts(error.text);
        printf("%g %g\\n", ns.min, ns.median);
    }
}
"""


class Code(Case):
    def costs(self, include, *flags):
        source, program = self.file("code.cpp", PROGRAM), self.scratch / "code"
        shared = [f"-L{BUILD}", "-lrawpmu", f"-Wl,-rpath,{BUILD}"]
        self.succeed("g++", "-O2", f"-I{ROOT / include}", *flags, source, *shared, "-o", program)
        return [tuple(map(float, line.split())) for line in self.succeed(program).splitlines()]

    def test_the_set_up_and_its_destructors_are_outside_the_window(self):
        """A sleep inside it would have every run thrown away."""
        ((_, median),) = self.costs("lib/include", "-DSLEEPS=1", "-DTRIALS=1")
        self.assertGreater(median, 0)

    def test_the_minimum_is_never_above_the_median_with_either_header(self):
        for include in "lib/include", "tests/fixtures/release-0/include":
            for least, median in self.costs(include, "-DSLEEPS=0", "-DTRIALS=30"):
                self.assertTrue(least <= median and median > 0, (least, median))
