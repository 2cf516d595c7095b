// SPDX-License-Identifier: GPL-2.0
/* rdpmc and the claim belong to one address space. */
#include "selftest.h"

#include <sys/prctl.h>

#define NEED_DEFAULT_RDPMC() \
	if (rdpmc_works())   \
	SKIP(return, "the sysfs rdpmc setting is 2, which allows it to everyone")

/* How the test runs a new program: itself, to try rdpmc and nothing else. */
static void __attribute__((constructor)) try_rdpmc_if_asked(void)
{
	if (getenv("TRY_RDPMC"))
		_exit(rdpmc_works());
}

static int probes_do_nothing(struct rawpmu *pmu, struct rawpmu_span *begun)
{
	struct rawpmu_span span;

	rawpmu_end(pmu, begun);
	if (rawpmu_flags(pmu, begun) != RAWPMU_INVALID ||
	    FLAGS_OF(pmu, &span, NOPS(20)) != RAWPMU_INVALID)
		return 1;
	if (rawpmu_count(pmu, &span, 0) != RAWPMU_NO_COUNT ||
	    rawpmu_ns(pmu, &span) != RAWPMU_NO_COUNT ||
	    rawpmu_read(pmu, 0) != (uint64_t)RAWPMU_NO_COUNT)
		return 2;
	rawpmu_close(pmu);
	return 0;
}

TEST(a_forked_childs_probes_do_nothing)
{
	const char *backends[] = { "module", "perf", "time" };

	NEED_MODULE();
	for (int i = 0; i < 3; i++) {
		struct rawpmu_span span;
		struct rawpmu *pmu;
		pid_t child;

		OPEN(pmu, backends[i], "instructions,cycles,branches,branch-misses");
		rawpmu_begin(pmu, &span);
		child = fork();
		if (!child)
			_exit(probes_do_nothing(pmu, &span));
		EXPECT_EQ(0, reap(child));
		EXPECT_EQ(i < 2 ? 20 : RAWPMU_NO_COUNT, COUNT_OF(pmu, 0, NOPS(20)));
		rawpmu_close(pmu);
	}
}

TEST(only_the_owner_may_use_rdpmc)
{
	struct rawpmu *pmu;
	pid_t unrelated, child;
	int go[2];
	char byte;

	NEED_MODULE();
	NEED_DEFAULT_RDPMC();
	ASSERT_EQ(0, pipe(go));
	unrelated = fork();
	if (!unrelated) {
		move_to(test_cpu());
		_exit(read(go[0], &byte, 1) != 1 || rdpmc_works());
	}
	OPEN(pmu, "module", NULL);
	EXPECT_TRUE(rdpmc_works());
	EXPECT_EQ(1, write(go[1], "x", 1));
	EXPECT_EQ(0, reap(unrelated));

	child = fork();
	if (!child) {
		pid_t grandchild = fork();

		_exit(rdpmc_works() || (grandchild && reap(grandchild)));
	}
	EXPECT_EQ(0, reap(child));

	child = fork();
	if (!child) {
		execle("/proc/self/exe", "child", NULL, (char *[]){ "TRY_RDPMC=1", NULL });
		_exit(2);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(rdpmc_works());
	rawpmu_close(pmu);
	EXPECT_FALSE(rdpmc_works());
}

TEST(exec_ends_the_session)
{
	struct rawpmu *pmu;
	pid_t child;

	NEED_MODULE();
	NEED_DEFAULT_RDPMC();
	child = fork();
	if (!child) {
		if (open_on(test_cpu(), "module", NULL, NULL))
			execle("/proc/self/exe", "child", NULL, (char *[]){ "TRY_RDPMC=1", NULL });
		_exit(2);
	}
	EXPECT_EQ(0, reap(child));
	OPEN(pmu, "module", NULL);
}

TEST(a_child_that_outlives_the_owner_does_not_keep_the_cpu)
{
	struct rawpmu *pmu;
	int alive[2];
	pid_t owner;
	char byte;

	NEED_MODULE();
	ASSERT_EQ(0, pipe(alive));
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	owner = fork();
	if (!owner) {
		close(alive[1]);
		if (!open_on(test_cpu(), "module", NULL, NULL))
			_exit(1);
		if (fork())
			raise(SIGKILL);
		/* It can open a session of its own, once the CPU is free. */
		pmu = read(alive[0], &byte, 1) ?
			      NULL :
			      open_on(test_cpu(), "module", "instructions", NULL);
		_exit(COUNT_OF(pmu, 0, NOPS(20)) != 20);
	}
	EXPECT_EQ(128 + SIGKILL, reap(owner));
	OPEN(pmu, "module", NULL);
	rawpmu_close(pmu);
	close(alive[1]);
	EXPECT_GT(wait(&owner), 0);
	EXPECT_EQ(0, owner);
}

TEST(probes_after_close_do_nothing)
{
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", NULL);
	EXPECT_EQ(RAWPMU_INVALID, FLAGS_OF(pmu, &span, rawpmu_close(pmu)));
	EXPECT_EQ(RAWPMU_INVALID, FLAGS_OF(pmu, &span, (void)0));
}

TEST_HARNESS_MAIN
