// SPDX-License-Identifier: GPL-2.0
/* The time backend sees context switches, or says that it does not. */
#include "common/support/switch_away.h"
#include "probe/recorder/region.h"
#include "probe/released/region.h"
#include "selftest.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Of the latest pass. No test here makes enough to wrap the ring. */
static unsigned int flags_of_pass(struct rawpmu_region *region)
{
	const struct recorder *r = recorder_of(region);

	return record_flags((const struct record *)(r->slot - 8 * (size_t)r->record_words),
			    &r->region->layout, true);
}

/* Each kind of span and pass, around a switch or around nothing. Returns how many were flagged. */
static int flagged_of_four(struct rawpmu *pmu, struct rawpmu_region *region, bool with_switch)
{
	struct rawpmu_span span, released;
	int flagged;

	rawpmu_begin(pmu, &span);
	RELEASED_BEGIN(pmu, &released);
	rawpmu_enter(region);
	if (with_switch)
		switch_away();
	rawpmu_leave(region, 0);
	RELEASED_END(&released);
	rawpmu_end(pmu, &span);
	flagged = (rawpmu_flags(pmu, &span) == RAWPMU_PREEMPTED) +
		  (rawpmu_flags(pmu, &released) == RAWPMU_PREEMPTED) +
		  (flags_of_pass(region) == RAWPMU_PREEMPTED);
	released_enter(region);
	if (with_switch)
		switch_away();
	released_leave(region, 0);
	return flagged + (flags_of_pass(region) == RAWPMU_PREEMPTED);
}

TEST(a_switch_is_flagged_and_nothing_else_is)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };

	for (opts.fence = 0; opts.fence <= RAWPMU_FENCE_SERIALIZE; opts.fence++) {
		struct rawpmu *pmu = rawpmu_open("", &opts, NULL);
		struct rawpmu_region *region = rawpmu_region(pmu, "switched", NULL);

		ASSERT_NE(NULL, region);
		if (!rawpmu_flags_known(pmu))
			SKIP(return, "perf is forbidden here");
		EXPECT_EQ(RAWPMU_PREEMPTED, rawpmu_flags_known(pmu));
		EXPECT_EQ(4, flagged_of_four(pmu, region, true));
		/* The kernel's own count says which rounds had no switch. */
		for (int quiet = 0; quiet < 20;) {
			long before = switches_so_far();
			int flagged = flagged_of_four(pmu, region, false);

			if (switches_so_far() != before)
				continue;
			EXPECT_EQ(0, flagged);
			quiet++;
		}
		rawpmu_close(pmu);
	}
}

/* A child lacks perf's page, and so would crash if its probes loaded the word. */
TEST(a_child_may_end_what_its_parent_began)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };
	struct rawpmu *pmu = rawpmu_open("", &opts, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "forked", "a,b");
	struct rawpmu_span span;
	pid_t child;

	rawpmu_begin(pmu, &span);
	rawpmu_enter(region);
	child = fork();
	for (int i = 0; i < 2; i++) {
		rawpmu_mark(region);
		rawpmu_leave(region, 0);
		rawpmu_end(pmu, &span);
		rawpmu_begin(pmu, &span);
		rawpmu_enter(region);
	}
	if (!child)
		_exit(rawpmu_flags(pmu, &span) != RAWPMU_INVALID);
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(2U, recorder_of(region)->region->file.ring->head);
	rawpmu_close(pmu);
}

TEST(under_a_filter_that_would_kill_the_flag_is_unknown)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };
	struct rawpmu_span span;
	struct rawpmu *pmu;

	ASSERT_EQ(0, prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	ASSERT_EQ(0, prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			   &(struct sock_fprog){ ARRAY_SIZE(rules), rules }));
	pmu = rawpmu_open("", &opts, NULL);
	ASSERT_NE(NULL, pmu);
	EXPECT_EQ(0U, rawpmu_flags_known(pmu));
	EXPECT_HAS(rawpmu_notes(pmu), "context switches are not seen: a seccomp filter");
	EXPECT_EQ(0U, FLAGS_OF(pmu, &span, switch_away()));
	EXPECT_GT(rawpmu_ns(pmu, &span), 0);
}

TEST_HARNESS_MAIN
