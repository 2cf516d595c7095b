// SPDX-License-Identifier: GPL-2.0
/* A disturbed span says so, and a clean one does not. */
#include "selftest.h"

#include <pthread.h>
#include <sys/time.h>

static volatile sig_atomic_t rang;

static void ring(int signal)
{
	rang = signal;
}

static void spin_until_timer(void)
{
	rang = 0;
	signal(SIGALRM, ring);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 5000 }, NULL);
	while (!rang)
		;
}

TEST(most_short_spans_are_clean)
{
	struct rawpmu_span span;
	struct rawpmu *pmu;
	int clean = 0;

	NEED_MODULE();
	OPEN(pmu, "module", NULL);
	EXPECT_EQ(0x3fU, rawpmu_flags_known(pmu));
	for (int i = 0; i < 1000; i++)
		clean += !FLAGS_OF(pmu, &span, NOPS(20));
	EXPECT_GT(clean, 800);
}

TEST(interrupt)
{
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	EXPECT_EQ(RAWPMU_INTERRUPTED,
		  FLAGS_OF(pmu, &span, spin_until_timer()) & ~(RAWPMU_FAULTED | RAWPMU_PREEMPTED));
	EXPECT_GT(rawpmu_count(pmu, &span, 0), 0);
}

/* These spans make no system call, so any kernel instruction in one is a disturbance. */
TEST(no_disturbance_is_missed)
{
	int disturbed = 0, missed = 0;
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	NEED_ROOT();
	OPEN(pmu, "module", "instructions:k");
	signal(SIGALRM, ring);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	while (disturbed < 200) {
		unsigned int flags = FLAGS_OF(pmu, &span, LOOP(20));
		bool kernel_ran = rawpmu_count(pmu, &span, 0) > 0;

		disturbed += kernel_ran;
		missed += kernel_ran && !flags;
	}
	EXPECT_EQ(0, missed);
}

TEST(page_fault)
{
	volatile char *pages =
		mmap(NULL, 64 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int zero = open("/dev/zero", O_RDONLY), only_faulted = 0;
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	for (size_t page = 0; page < 32; page++) {
		unsigned int flags = FLAGS_OF(pmu, &span, pages[page << 12] = 1);

		EXPECT_TRUE(flags & RAWPMU_FAULTED);
		only_faulted += flags == RAWPMU_FAULTED;
	}
	EXPECT_GT(only_faulted, 0);
	/* One that the kernel takes on the thread's behalf. */
	EXPECT_TRUE(FLAGS_OF(pmu, &span, (void)!read(zero, (char *)pages + (40 << 12), 1)) &
		    RAWPMU_FAULTED);
}

TEST(a_span_in_untouched_memory_does_not_fault_itself)
{
	char *pages =
		mmap(NULL, 256 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *lists[] = { "cycles,instructions,branches,branch-misses",
				"cycles,instructions,branches,branch-misses,r00c0" };
	struct rawpmu *pmu;

	NEED_MODULE();
	for (int list = 0; list < 1 + (__builtin_popcount(this_cpu()->gp) > 4); list++) {
		OPEN(pmu, "module", lists[list]);
		for (size_t offset = 8; offset < 160; offset += 8, pages += 2 << 12) {
			struct rawpmu_span *span = (struct rawpmu_span *)(pages + 4096 - offset);

			/* The first time round, this code itself may not be in memory. */
			EXPECT_FALSE(FLAGS_OF(pmu, span, (void)0) & RAWPMU_FAULTED && offset > 8);
		}
		rawpmu_close(pmu);
	}
}

TEST(context_switch)
{
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	EXPECT_EQ(RAWPMU_PREEMPTED,
		  FLAGS_OF(pmu, &span, switch_away()) & ~(RAWPMU_FAULTED | RAWPMU_INTERRUPTED));
	EXPECT_EQ(20, COUNT_OF(pmu, 0, NOPS(20)));
}

TEST(migration)
{
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", NULL);
	EXPECT_TRUE(FLAGS_OF(pmu, &span, move_to(other_cpu()), move_to(test_cpu())) &
		    RAWPMU_MIGRATED);
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_count(pmu, &span, 1));
	EXPECT_GT(rawpmu_ns(pmu, &span), 0);
	EXPECT_TRUE(FLAGS_OF(pmu, &span, move_to(other_cpu())) & RAWPMU_MIGRATED);

	/* It starts after the move, and nothing happens during it. */
	for (int i = 0; i < 100; i++)
		ASSERT_TRUE(FLAGS_OF(pmu, &span, (void)0) & RAWPMU_MIGRATED);
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_count(pmu, &span, 1));
	move_to(test_cpu());
	EXPECT_EQ(20, COUNT_OF(pmu, 1, NOPS(20)));
}

static void *measure_elsewhere(void *pmu)
{
	struct rawpmu_span span;

	move_to(other_cpu());
	return (void *)(uintptr_t)FLAGS_OF(pmu, &span, (void)0);
}

/* The owner spins, so that nothing in the word gives the other thread away. */
TEST(another_thread_uses_the_session)
{
	struct rawpmu *pmu;
	pthread_t thread;
	void *flags;

	NEED_MODULE();
	OPEN(pmu, "module", NULL);
	ASSERT_EQ(0, pthread_create(&thread, NULL, measure_elsewhere, pmu));
	while (pthread_tryjoin_np(thread, &flags))
		;
	EXPECT_EQ(RAWPMU_INVALID, (uintptr_t)flags);
}

TEST(perf_sees_switches_and_follows_the_thread)
{
	struct rawpmu_error error;
	struct rawpmu *pmu = open_on(test_cpu(), "perf", "instructions,branches", &error);
	struct rawpmu_span span;

	if (!pmu)
		SKIP(return, "%s", error.text);
	EXPECT_EQ(RAWPMU_PREEMPTED | RAWPMU_TOO_LONG | RAWPMU_INVALID, rawpmu_flags_known(pmu));
	EXPECT_EQ(RAWPMU_PREEMPTED, FLAGS_OF(pmu, &span, switch_away()));
	EXPECT_EQ(RAWPMU_NO_COUNT, rawpmu_count(pmu, &span, 0));

	/* There the watchdog has a counter, so perf may choose others. */
	move_to(other_cpu());
	if (strstr(rawpmu_notes(pmu), "another type") &&
	    COUNT_OF(pmu, 0, (void)0) == RAWPMU_NO_COUNT) {
		EXPECT_TRUE(FLAGS_OF(pmu, &span, (void)0) & RAWPMU_INVALID);
		move_to(test_cpu());
	}
	EXPECT_EQ(2001, COUNT_OF(pmu, 0, LOOP(1000)));
	EXPECT_EQ(1000, COUNT_OF(pmu, 1, LOOP(1000)));
}

TEST_HARNESS_MAIN
