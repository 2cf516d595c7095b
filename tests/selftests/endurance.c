// SPDX-License-Identifier: GPL-2.0
/* A million readings, with all that a busy host does in between. */
#include "selftest.h"

#include <pthread.h>
#include <sys/mount.h>
#include <sys/stat.h>

enum { READINGS = 1000000 };

static void *do_nothing(void *unused)
{
	return unused;
}

TEST(the_grant_outlasts_sleeps_other_processes_and_threads)
{
	struct rawpmu *pmu;
	int backwards = 0;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	for (int round = 0; round < 10; round++) {
		uint64_t last = rawpmu_read(pmu, 0);
		pthread_t thread;
		pid_t child;

		for (int i = 0; i < READINGS / 10; i++) {
			uint64_t now = rawpmu_read(pmu, 0);

			backwards += now <= last;
			last = now;
		}
		switch_away();
		child = fork();
		if (!child)
			_exit(rdpmc_works());
		EXPECT_EQ(0, reap(child));
		ASSERT_EQ(0, pthread_create(&thread, NULL, do_nothing, NULL));
		pthread_join(thread, NULL);
	}
	EXPECT_EQ(0, backwards);
}

/* Hardware counts an instruction too many at some interrupts, and Zen at some locked ones. */
TEST(the_mode_is_exact_while_interrupts_arrive)
{
	int exact[2] = { 0 }, interrupted = 0, shared = 0;
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	for (int i = 0; i < READINGS; i++) {
		interrupted += FLAGS_OF(pmu, &span, NOPS(20)) == RAWPMU_INTERRUPTED;
		exact[0] += rawpmu_count(pmu, &span, 0) == 20;
	}
	for (int i = 0; i < READINGS / 100; i++) {
		rawpmu_begin(pmu, &span);
		__asm__ volatile("lock incl %0" : "+m"(shared));
		rawpmu_end(pmu, &span);
		exact[1] += rawpmu_count(pmu, &span, 0) == 1;
	}
	TH_LOG("outliers: %d of %d plain spans, and %d of %d locked ones", READINGS - exact[0],
	       READINGS, READINGS / 100 - exact[1], READINGS / 100);
	EXPECT_GT(interrupted, 0);
	EXPECT_GT(exact[0], READINGS / 2);
	EXPECT_GT(exact[1], READINGS / 200);
}

TEST(a_cpuset_without_cpu_0)
{
	struct rawpmu_error error;
	struct rawpmu *pmu;
	char cpu[16];

	NEED_MODULE();
	if (!getenv("LAB_CPU"))
		SKIP(return, "only in the lab are the control groups ours to change");
	snprintf(cpu, sizeof(cpu), "%d", test_cpu());
	ASSERT_EQ(0, mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL));
	ASSERT_TRUE(write_file("/sys/fs/cgroup/cgroup.subtree_control", "+cpuset"));
	ASSERT_EQ(0, mkdir("/sys/fs/cgroup/hot", 0755));
	ASSERT_TRUE(write_file("/sys/fs/cgroup/hot/cpuset.cpus", cpu));
	ASSERT_TRUE(write_file("/sys/fs/cgroup/hot/cgroup.procs", "0"));
	EXPECT_EQ(NULL, open_on(0, "module", NULL, &error));
	EXPECT_HAS(error.text, "cpuset");
	pmu = rawpmu_open("instructions", NULL, NULL);
	EXPECT_STREQ("module", rawpmu_backend(pmu));
	EXPECT_EQ(20, COUNT_OF(pmu, 0, NOPS(20)));
}

TEST_HARNESS_MAIN
