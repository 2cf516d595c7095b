// SPDX-License-Identifier: GPL-2.0
/* A machine with no counters. */
#include "selftest.h"

TEST(the_module_refuses_and_says_why)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	char record[2048] = "";
	bool said = false;

	if (!getenv("LAB_CPU") || this_cpu()->gp)
		SKIP(return, "it needs the lab's profile none");
	EXPECT_FALSE(has_module());
	while (read(log, record, sizeof(record) - 1) > 0)
		said |= strstr(record, "rawpmu: not loaded: no PMU") != NULL;
	EXPECT_TRUE(said);
}

TEST(only_time_is_measured)
{
	struct rawpmu_error error;
	struct rawpmu_span span;
	struct rawpmu *pmu;

	if (this_cpu()->gp)
		SKIP(return, "this CPU has a PMU");
	for (int perf = 0; perf < 2; perf++) {
		EXPECT_EQ(NULL, open_on(test_cpu(), perf ? "perf" : "module", NULL, &error));
		EXPECT_EQ(ENODEV, error.code);
		EXPECT_HAS(error.text, "no PMU");
	}
	OPEN(pmu, NULL, "cycles,instructions");
	EXPECT_STREQ("time", rawpmu_backend(pmu));
	EXPECT_HAS(rawpmu_notes(pmu), "module backend passed over: no PMU");
	EXPECT_EQ(0U, rawpmu_flags_known(pmu) & ~RAWPMU_PREEMPTED);
	EXPECT_EQ(0U, FLAGS_OF(pmu, &span, usleep(2000)) & ~RAWPMU_PREEMPTED);
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_count(pmu, &span, 1));
	EXPECT_GT(rawpmu_ns(pmu, &span), 1900000);
}

TEST_HARNESS_MAIN
