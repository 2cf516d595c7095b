// SPDX-License-Identifier: GPL-2.0
/* Options and the environment, on the time backend, which every host has. */
#include "tests/support/harness.h"
#include "probe/session/handle.h"
#include "probe/session/options.h"
#include "probe/session/pool.h"
#include "probe/session/typical.h"

#include <dirent.h>
#include <math.h>
#include <sys/prctl.h>

static struct rawpmu_opts on_time = { .size = sizeof(on_time), .backend = "time" };
static struct rawpmu_error error;

static const char *names_of(const char *events)
{
	static char names[512];
	struct rawpmu *pmu = rawpmu_open(events, &on_time, &error);
	int length = 0;

	*names = 0;
	for (unsigned int i = 0; i < rawpmu_event_count(pmu); i++)
		length += snprintf(names + length, sizeof(names) - length, "%s ",
				   rawpmu_event_name(pmu, i));
	rawpmu_close(pmu);
	return pmu ? names : error.text;
}

TEST(who_chooses_the_events)
{
	unsetenv("RAWPMU_EVENTS");
	EXPECT_STREQ("cycles instructions cache-misses branch-misses ", names_of(NULL));
	EXPECT_STREQ("", names_of(""));
	setenv("RAWPMU_EVENTS", " branches,\r\nCYCLES,", 1);
	EXPECT_STREQ("branches CYCLES ", names_of(NULL));
	EXPECT_STREQ("cycles instructions branches ", names_of("cycles,instructions"));
	on_time.metrics = "ipc";
	EXPECT_STREQ("cycles instructions branches ", names_of("cycles"));
	setenv("RAWPMU_EVENTS", "cycels", 1);
	EXPECT_HAS(names_of(NULL), "RAWPMU_EVENTS: unknown event 'cycels'");
}

TEST(a_backend_can_be_named_in_the_environment)
{
	setenv("RAWPMU_BACKEND", " Time\n", 1);
	EXPECT_STREQ("time", rawpmu_backend(rawpmu_open(NULL, NULL, NULL)));
	setenv("RAWPMU_BACKEND", "papi", 1);
	EXPECT_EQ(NULL, rawpmu_open(NULL, NULL, &error));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_HAS(error.text, "choose module, perf or time");
	EXPECT_NE(NULL, rawpmu_open(NULL, &on_time, &error));
	EXPECT_EQ(0, error.code);
}

TEST(options_can_grow)
{
	struct {
		struct rawpmu_opts opts;
		long newer;
	} grown = { on_time, 0 };

	grown.opts.size = sizeof(grown);
	EXPECT_NE(NULL, rawpmu_open(NULL, &grown.opts, &error));
	grown.newer = 1;
	EXPECT_EQ(NULL, rawpmu_open(NULL, &grown.opts, &error));
	EXPECT_HAS(error.text, "upgrade the library");
	on_time.fence = 7;
	EXPECT_HAS(names_of(NULL), "opts.fence");
	on_time.size = 0;
	EXPECT_HAS(names_of(NULL), "sizeof(struct rawpmu_opts)");
}

TEST(an_older_and_smaller_structure_has_zeros_for_the_rest)
{
	struct rawpmu_region_opts released = { .size = 32, .counters_per_pass = UINT32_MAX }, read;

	on_time.size = offsetof(struct rawpmu_opts, fence);
	on_time.fence = 7;
	EXPECT_STREQ("time", rawpmu_backend(rawpmu_open(NULL, &on_time, &error)));
	released.threshold_ns = 5;
	ASSERT_EQ(0, read_options(&released, &read, sizeof(read), "", &error));
	EXPECT_EQ(5U, read.threshold_ns);
	EXPECT_EQ(0U, read.counters_per_pass);
	on_time.size = sizeof(on_time.size);
	EXPECT_HAS(names_of(NULL), "sizeof(struct rawpmu_opts)");
}

TEST(a_closed_handle_stays_off_until_many_more_have_closed)
{
	struct rawpmu *closed = rawpmu_open("", &on_time, NULL), *pmu = NULL;
	struct rawpmu_span span;
	int later = 0;

	rawpmu_close(closed);
	for (; (pmu = handle_acquire()) != (void *)((uintptr_t)closed & -4096UL); later++) {
		ASSERT_LE(later, POOL_QUARANTINE);
		rawpmu_begin(closed, &span);
		rawpmu_end(closed, &span);
		ASSERT_EQ(RAWPMU_INVALID, rawpmu_flags(closed, &span));
		handle_release(pmu);
	}
	EXPECT_EQ(POOL_QUARANTINE, later);
}

/* Lengths from 100 to 355 ticks, as a TSC shows them that advances by @step, with some jitter. */
static uint64_t step_found(double step)
{
	int64_t lengths[512];

	for (int i = 0; i < 512; i++)
		lengths[i] =
			(int64_t)(floor((100 + i * 0.5) / step) * step) + (step > 2 && i % 3 == 0);
	lengths[7] = 1000000;
	return tsc_step_of(lengths, 512);
}

TEST(the_step_of_the_tsc_is_found)
{
	EXPECT_EQ(1U, step_found(1));
	EXPECT_EQ(1U, step_found(2));
	EXPECT_EQ(26U, step_found(26));
	EXPECT_EQ(33U, step_found(32.9));
}

TEST(calibration_sees_between_the_steps_and_ignores_outliers)
{
	int64_t samples[1000];

	for (int i = 0; i < 1000; i++)
		samples[i] = i < 5 ? 90000 : i % 5 ? 52 : 78;
	EXPECT_EQ(57, typical_value(samples, 1000, 26));
	for (int i = 0; i < 1000; i++)
		samples[i] = i % 10 ? 31 : 40;
	EXPECT_EQ(31, typical_value(samples, 1000, 0));
}

TEST(more_events_than_a_span_holds)
{
	char events[512] = "";

	for (int i = 0; i < RAWPMU_MAX_COUNTERS + 1; i++)
		snprintf(events + strlen(events), 8, "cycles,");
	EXPECT_HAS(names_of(events), "too many events: 25, and a span has room for 24");
	EXPECT_HAS(names_of("cycles:pp"), ":p is for sampling");
}

TEST(a_metric_of_unknown_counts_has_a_reason)
{
	struct rawpmu *pmu = rawpmu_open("cycles,instructions", &on_time, NULL);

	EXPECT_TRUE(rawpmu_metric(pmu, "IPC", (int64_t[]){ 4, 10 }, &error) == 2.5);
	EXPECT_TRUE(isnan(rawpmu_metric(pmu, "ipc", (int64_t[]){ RAWPMU_NO_COUNT, 10 }, &error)));
	EXPECT_STREQ("cycles has no count", error.text);
	EXPECT_TRUE(isnan(rawpmu_metric(NULL, "ipc", (int64_t[]){ 4, 10 }, NULL)));
}

TEST(a_long_backend_name_is_not_cut_down_to_a_valid_one)
{
	on_time.backend = "time                                        machine";
	EXPECT_HAS(names_of(NULL), "machine': choose module, perf or time");
}

TEST(notes_grow_and_an_old_pointer_to_them_stays_valid)
{
	struct rawpmu *pmu = rawpmu_open("", &on_time, NULL);
	const char *early = NULL;
	char name[128], *then = NULL;

	for (int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "%0127d", i);
		EXPECT_EQ(NULL, rawpmu_region(pmu, name, "a,a"));
		EXPECT_HAS(rawpmu_notes(pmu), name);
		if (!early)
			then = strdup(early = rawpmu_notes(pmu));
	}
	EXPECT_GT(strlen(rawpmu_notes(pmu)), 100 * sizeof(name));
	EXPECT_EQ(0, strncmp(early, then, strlen(then)));
	free(then);
	rawpmu_close(pmu);
}

TEST(a_thread_that_may_not_read_the_tsc_is_refused)
{
	ASSERT_EQ(0, prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
	names_of(NULL);
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
	EXPECT_HAS(error.text, "PR_SET_TSC");
}

static int entries_in(const char *directory)
{
	struct dirent **entries;

	return scandir(directory, &entries, NULL, NULL);
}

TEST(opening_leaves_no_thread_and_closing_no_descriptor)
{
	int threads = entries_in("/proc/self/task"), descriptors = entries_in("/proc/self/fd");
	struct rawpmu *pmu = rawpmu_open("@branch", NULL, NULL);

	EXPECT_EQ(threads, entries_in("/proc/self/task"));
	rawpmu_close(pmu);
	EXPECT_EQ(descriptors, entries_in("/proc/self/fd"));
}

TEST_HARNESS_MAIN
