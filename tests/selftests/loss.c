// SPDX-License-Identifier: GPL-2.0
/*
 * When the PMU is taken away, readings are invalid, nothing crashes, and the CPU can be used again.
 */
#include "selftest.h"

FIXTURE(loss)
{
	struct rawpmu *pmu;
	int rival;
};

FIXTURE_SETUP(loss)
{
	NEED_MODULE();
	NEED_ROOT();
	NEED_CONSENT();
	/* Being older than the claim, this goes ahead of it once it is enabled. */
	self->rival = perf_event(PERF_COUNT_HW_INSTRUCTIONS, -1, test_cpu(), true, true);
	OPEN(self->pmu, "module", "cycles,instructions,branches");
}

FIXTURE_TEARDOWN(loss)
{
	struct rawpmu *pmu;

	close(self->rival);
	rawpmu_close(self->pmu);
	OPEN(pmu, "module", "instructions");
	EXPECT_EQ(20, COUNT_OF(pmu, 0, NOPS(20)));
	rawpmu_close(pmu);
}

static bool stays_invalid(const struct rawpmu *pmu)
{
	struct rawpmu_span span;
	bool invalid = true;

	for (int i = 0; i < 100; i++)
		invalid &= FLAGS_OF(pmu, &span, NOPS(20)) & RAWPMU_INVALID &&
			   rawpmu_count(pmu, &span, 1) == RAWPMU_NO_COUNT;
	return invalid;
}

static bool cycle_cpu(void)
{
	char path[64];
	bool cycled;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", test_cpu());
	move_to(other_cpu());
	cycled = write_file(path, "0") && write_file(path, "1");
	move_to(test_cpu());
	return cycled;
}

TEST_F(loss, hotplug)
{
	struct rawpmu_span span;
	bool cycled = false;
	int later;

	if (!test_cpu())
		SKIP(return, "CPU 0 cannot go offline");
	EXPECT_TRUE(FLAGS_OF(self->pmu, &span, cycled = cycle_cpu()) & RAWPMU_INVALID);
	ASSERT_TRUE(cycled);
	EXPECT_TRUE(stays_invalid(self->pmu));

	/* Closing the stale session must not stop a counter that is now perf's. */
	later = perf_event(PERF_COUNT_HW_INSTRUCTIONS, -1, test_cpu(), true, false);
	rawpmu_close(self->pmu);
	self->pmu = NULL;
	ioctl(later, PERF_EVENT_IOC_RESET, 0);
	LOOP(100000);
	EXPECT_GT(perf_value(later), 200000);
	close(later);
}

/* From the other CPU, and with the owner spinning, so that only the cross-call can give it away. */
TEST_F(loss, eviction)
{
	/* Each has one writer, or one process could undo the other's store. */
	volatile struct {
		bool measuring, evicted;
	} *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct rawpmu_span span;
	unsigned int flags;
	pid_t child = fork();

	if (!child) {
		move_to(other_cpu());
		while (!shared->measuring)
			;
		ioctl(self->rival, PERF_EVENT_IOC_ENABLE, 0);
		shared->evicted = true;
		_exit(0);
	}
	do {
		flags = FLAGS_OF(self->pmu, &span, LOOP(100));
		shared->measuring = true;
		ASSERT_TRUE(flags || llabs(rawpmu_count(self->pmu, &span, 1) - 201) < 5);
	} while (!shared->evicted);
	EXPECT_TRUE(stays_invalid(self->pmu));
	reap(child);

	rawpmu_close(self->pmu);
	self->pmu = NULL;
	ioctl(self->rival, PERF_EVENT_IOC_RESET, 0);
	LOOP(100000);
	EXPECT_GT(perf_value(self->rival), 200000);
}

/* The kernel's own test mode goes as far as freezing the tasks, and comes back. */
TEST_F(loss, suspend)
{
	struct rawpmu_span span;
	bool suspended = false;

	if (!write_file("/sys/power/pm_test", "freezer"))
		SKIP(return, "the kernel has no /sys/power/pm_test");
	write_file("/sys/module/suspend/parameters/pm_test_delay", "0");
	EXPECT_TRUE(
		FLAGS_OF(self->pmu, &span, suspended = write_file("/sys/power/state", "freeze")) &
		RAWPMU_INVALID);
	write_file("/sys/power/pm_test", "none");
	EXPECT_TRUE(suspended);
	EXPECT_TRUE(stays_invalid(self->pmu));
}

TEST_HARNESS_MAIN
