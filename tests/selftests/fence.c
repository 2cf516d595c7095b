// SPDX-License-Identifier: GPL-2.0
/* On AMD, lfence orders dispatch only if a bit says so. Otherwise the probes must use cpuid. */
#include "tests/support/trace.h"
#include "selftest.h"

TEST(the_fence_matches_the_cpu)
{
	struct rawpmu_span span;
	struct rawpmu *pmu;
	bool weak;

	NEED_MODULE();
	NEED_MSRS();
	weak = is_amd() && !this_cpu()->lfence_always_serialises && !(read_msr(0xc0011029) & 2);
	OPEN(pmu, "module", "instructions");
	EXPECT_EQ(weak, strstr(rawpmu_notes(pmu), "lfence does not serialise") != NULL);
	TRACE(rawpmu_begin(pmu, &span); rawpmu_end(pmu, &span));
	EXPECT_STREQ(weak ? "SPTSSTPS" : "FPTFFTPF", trace.order);
}

TEST_HARNESS_MAIN
