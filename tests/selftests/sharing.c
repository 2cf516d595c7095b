// SPDX-License-Identifier: GPL-2.0
/* rawpmu beside perf, the NMI watchdog and other sessions. */
#include "selftest.h"

static __attribute__((noinline)) int64_t perf_count(int fd, int64_t turns)
{
	int64_t before = perf_value(fd);

	__asm__ volatile("1: dec %0\njnz 1b" : "+r"(turns));
	return perf_value(fd) - before;
}

/* The difference of two loops leaves out the system calls around them. */
static int64_t perf_counts_for_loop(uint64_t config)
{
	int fd = perf_event(config, 0, -1, false, false);
	int64_t differences[RUNS];

	for (int run = 0; run < RUNS; run++)
		differences[run] = perf_count(fd, 6000) - perf_count(fd, 1000);
	close(fd);
	return agreed_value(differences + 1, RUNS - 1);
}

/* On a hybrid, a generic event that follows a task counts only on the P-cores. */
static bool perf_works_on(int cpu)
{
	int fd = perf_event(PERF_COUNT_HW_INSTRUCTIONS, 0, cpu, false, false);
	int64_t count;

	move_to(cpu);
	LOOP(100000);
	count = perf_value(fd);
	close(fd);
	return count > 200000 && count < 300000;
}

TEST(perf_counts_the_same)
{
	int64_t instructions, branches;
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions,branches");
	instructions = COUNT_OF(pmu, 0, LOOP(6000)) - COUNT_OF(pmu, 0, LOOP(1000));
	branches = COUNT_OF(pmu, 1, LOOP(6000)) - COUNT_OF(pmu, 1, LOOP(1000));
	rawpmu_close(pmu);
	if (this_cpu()->hybrid)
		move_to(0);
	EXPECT_EQ(10000, instructions);
	EXPECT_EQ(instructions, perf_counts_for_loop(PERF_COUNT_HW_INSTRUCTIONS));
	EXPECT_EQ(branches, perf_counts_for_loop(PERF_COUNT_HW_BRANCH_INSTRUCTIONS));
}

TEST(perf_works_elsewhere_and_afterwards)
{
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	EXPECT_TRUE(perf_works_on(other_cpu()));
	EXPECT_FALSE(perf_works_on(test_cpu()));
	EXPECT_EQ(2001, COUNT_OF(pmu, 0, LOOP(1000)));
	rawpmu_close(pmu);
	EXPECT_TRUE(perf_works_on(test_cpu()));
}

/* Before granting rdpmc the kernel zeroes the counters that perf has used, as late as it likes. */
TEST(counters_that_perf_has_used_are_not_zeroed_later)
{
	int mapped = perf_event(PERF_COUNT_HW_BRANCH_MISSES, 0, -1, false, true);
	struct rawpmu_span span;
	struct rawpmu *pmu;

	NEED_MODULE();
	ASSERT_NE(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED, mapped, 0));
	ASSERT_TRUE(perf_works_on(test_cpu()));
	OPEN(pmu, "module", "instructions");
	rawpmu_begin(pmu, &span);
	LOOP(100000);
	if (!fork())
		_exit(0);
	wait(NULL);
	rawpmu_end(pmu, &span);
	EXPECT_GT(rawpmu_count(pmu, &span, 0), 200000);
	EXPECT_LT(rawpmu_count(pmu, &span, 0), 100000000);
}

TEST(an_unrelated_perf_mapping_comes_and_goes)
{
	int fd = perf_event(PERF_COUNT_HW_INSTRUCTIONS, 0, -1, false, false);
	struct rawpmu *pmu;

	NEED_MODULE();
	OPEN(pmu, "module", "instructions");
	EXPECT_EQ(0, munmap(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0), 4096));
	close(fd);
	switch_away();
	EXPECT_EQ(20, COUNT_OF(pmu, 0, NOPS(20)));
}

static pid_t start_owner(void)
{
	int ready[2];
	char byte = 0;
	pid_t child = pipe(ready) ? -1 : fork();

	if (!child) {
		if (open_on(test_cpu(), "module", NULL, NULL) && write(ready[1], "x", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	return read(ready[0], &byte, 1) == 1 ? child : -1;
}

TEST(a_busy_cpu_names_its_owner_and_kill_frees_it)
{
	struct rawpmu_error error;
	struct rawpmu *pmu;
	char named[32];
	pid_t owner;

	NEED_MODULE();
	owner = start_owner();
	ASSERT_GT(owner, 0);
	snprintf(named, sizeof(named), "process %d", owner);
	EXPECT_EQ(NULL, open_on(test_cpu(), "module", NULL, &error));
	EXPECT_EQ(EBUSY, error.code);
	EXPECT_HAS(error.text, named);

	OPEN(pmu, NULL, NULL);
	EXPECT_STREQ("time", rawpmu_backend(pmu));
	EXPECT_HAS(rawpmu_notes(pmu), named);
	EXPECT_HAS(rawpmu_notes(pmu), "perf backend passed over");

	kill(owner, SIGKILL);
	reap(owner);
	OPEN(pmu, "module", "instructions");
	EXPECT_EQ(20, COUNT_OF(pmu, 0, NOPS(20)));
}

static bool was_logged(int log, const char *text)
{
	char record[2048] = "";

	while (read(log, record, sizeof(record) - 1) > 0)
		if (strstr(record, text))
			return true;
	return false;
}

TEST(the_watchdog_is_respected)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	struct rawpmu_error error;
	struct rawpmu *pmu[2];

	NEED_MODULE();
	if (!getenv("LAB_CPU"))
		SKIP(return, "only the lab is known to have the watchdog on CPU 0 alone");
	ASSERT_TRUE(write_file("/proc/sys/kernel/watchdog_cpumask", "0-1"));
	EXPECT_EQ(NULL, open_on(1, "module", NULL, &error));
	EXPECT_EQ(EBUSY, error.code);
	EXPECT_HAS(error.text, "kernel.watchdog_cpumask");

	/* With it off, both CPUs can be claimed at once. */
	ASSERT_TRUE(write_file("/proc/sys/kernel/nmi_watchdog", "0"));
	for (int cpu = 0; cpu < 2; cpu++)
		pmu[cpu] = open_on(cpu, "module", "instructions", NULL);
	for (int cpu = 0; cpu < 2; cpu++) {
		move_to(cpu);
		EXPECT_EQ(2001, COUNT_OF(pmu[cpu], 0, LOOP(1000)));
	}

	/* Turning it on in the middle of a session changes no count. */
	rawpmu_close(pmu[0]);
	write_file("/proc/sys/kernel/nmi_watchdog", "1");
	EXPECT_EQ(2001, COUNT_OF(pmu[1], 0, LOOP(1000)));
	rawpmu_close(pmu[1]);
	EXPECT_TRUE(was_logged(log, "CPU 1: a pinned perf event"));

	/* Starting it again brings it back, and then it has the CPU. */
	EXPECT_TRUE(write_file("/proc/sys/kernel/watchdog_cpumask", "0-1"));
	EXPECT_EQ(NULL, open_on(1, "module", NULL, NULL));
	EXPECT_TRUE(write_file("/proc/sys/kernel/watchdog_cpumask", "0"));
}

TEST_HARNESS_MAIN
