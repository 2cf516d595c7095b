// SPDX-License-Identifier: MIT
/*
 * Usage: kernel_costs [session]   In the lab: what the kernel executes on a tickless CPU 1 for
 * each thing that the module hooks, by the model's own tallies.
 * Each figure is the least of many runs.
 */
#include "tests/lab/control.h"

#include <err.h>
#include <limits.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <rawpmu.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { RUNS = 200, PAGE = 4096 };

struct tallies {
	unsigned int of[LAB_TALLIES];
};

static volatile bool stop;
static volatile unsigned int calls_wanted;
static char *volatile fresh_page;
static int timer;

/* The tallies are of one moment only if no interrupt came between their reads. */
static struct tallies read_tallies(void)
{
	struct tallies now;

	do {
		for (int i = 0; i < LAB_TALLIES; i++)
			now.of[i] = tell_model(LAB_TALLY, i);
	} while (now.of[LAB_INSTRUCTIONS] != tell_model(LAB_TALLY, LAB_INSTRUCTIONS));
	return now;
}

static void measure(const char *name, void (*prepare)(void), void (*provoke)(void))
{
	struct tallies least = { { UINT_MAX } };

	for (int run = 0; run < RUNS; run++) {
		struct tallies before, cost;

		if (prepare)
			prepare();
		before = read_tallies();
		provoke();
		cost = read_tallies();
		for (int i = 0; i < LAB_TALLIES; i++)
			cost.of[i] -= before.of[i];
		/* The timer may have come too soon. */
		if (cost.of[LAB_INSTRUCTIONS] &&
		    cost.of[LAB_INSTRUCTIONS] < least.of[LAB_INSTRUCTIONS])
			least = cost;
	}
	printf("%s:%u:%u:%u\n", name, least.of[LAB_INSTRUCTIONS], least.of[LAB_MSR_READS],
	       least.of[LAB_MSR_WRITES]);
}

/* Nobody waits for this timer, so its interrupt always does the same work, unlike a tick. */
static void arm_timer(void)
{
	if (timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 200000 }, NULL))
		err(1, "timerfd");
}

/* At the lab's 8 ns an instruction, this outlasts the timer. */
static void await_interrupt(void)
{
	for (int i = 0; i < 100; i++)
		__asm__ volatile(".rept 400\nnop\n.endr");
}

static void await_call(void)
{
	calls_wanted = 1;
	while (calls_wanted)
		__asm__ volatile("pause");
}

static void yield(void)
{
	sched_yield();
}

static void fault(void)
{
	*(volatile char *)fresh_page;
	fresh_page += PAGE;
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void *keep_yielding(void *unused)
{
	while (!stop)
		sched_yield();
	return NULL;
}

static void *keep_calling(void *unused)
{
	pin(0);
	while (!stop) {
		if (calls_wanted) {
			if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
				err(1, "membarrier");
			calls_wanted = 0;
		}
		__asm__ volatile("pause");
	}
	return NULL;
}

static void measure_beside(const char *name, void (*provoke)(void), void *(*other)(void *))
{
	pthread_t thread;

	stop = false;
	if (pthread_create(&thread, NULL, other, NULL))
		errx(1, "cannot start a thread");
	sched_yield();
	measure(name, NULL, provoke);
	stop = true;
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "module" };
	struct rawpmu_error error;

	if (!getenv("LAB_CPU"))
		errx(2, "this runs only in the lab");
	setlinebuf(stdout);
	pin(1);
	if (argc > 1 && !rawpmu_open("cycles,instructions,branches,branch-misses", &opts, &error))
		errx(1, "%s", error.text);
	/* As the lowest mapping, it takes the kernel as long to find whatever a session has mapped.
	 */
	fresh_page = mmap((void *)0x100000, (size_t)RUNS * PAGE, PROT_READ,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	/* Real-time threads of one priority take strict turns. */
	if (fresh_page == MAP_FAILED ||
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) ||
	    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0))
		err(1, "cannot prepare");
	measure_beside("a switch away and back", yield, keep_yielding);
	measure("a timer interrupt", arm_timer, await_interrupt);
	measure_beside("a call from another CPU", await_call, keep_calling);
	measure("a page fault", NULL, fault);
	return 0;
}
