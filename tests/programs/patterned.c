// SPDX-License-Identifier: MIT
/*
 * Usage: patterned FAULT [PASSES]
 * A path of real work, for a host with no counters. Messages of eight types arrive at random, a few
 * microseconds apart, and each walks a table. FAULT is none, type, warm-up, idle, periodic or
 * preemption.
 */
#include <pthread.h>
#include <rawpmu.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SLOTS = 1 << 12, STEPS = 48, TYPES = 8, CANCEL = 5, WARM_UP = 5000, COLD_PASSES = 300 };
enum { LINE = 64, PAGE = 4096, OTHER_BYTES = 64 << 20, PERIOD_NS = 730000 };

static uint32_t table[SLOTS];
static volatile char *other;
static volatile uint32_t sink;
static const char *fault;
static uint64_t seed;

static bool is(const char *name)
{
	return !strcmp(fault, name);
}

static uint32_t random_below(uint32_t limit)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 33) % limit;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void spin(uint64_t ns)
{
	for (uint64_t end = now_ns() + ns; now_ns() < end;)
		;
}

static void walk(uint32_t at, int steps)
{
	while (steps--)
		at = table[at];
	sink = at;
}

/* While the path waits, other work takes its place in the caches. */
static void idle(void)
{
	for (size_t at = 0; at < OTHER_BYTES / 8; at += LINE)
		other[at]++;
}

static void *compete(void *unused)
{
	for (;;) {
		nanosleep(&(struct timespec){ 0, 50000 + (long)(now_ns() * 2654435761U % 400000) },
			  NULL);
		spin(20000);
	}
	return unused;
}

static void start_competitor(void)
{
	pthread_t thread;
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here) ||
	    pthread_create(&thread, NULL, compete, NULL))
		exit(1);
}

static void run_pass(struct rawpmu_region *region, long number)
{
	static uint64_t next_flush;
	uint32_t start = random_below(SLOTS), type = random_below(TYPES - 1);
	bool cold = is("warm-up") && number < COLD_PASSES, flushes, cancels;

	/* Every program has rare messages of that type, but only one is slow with them. */
	type = !random_below(100) ? CANCEL : type + (type >= CANCEL);
	cancels = is("type") && type == CANCEL;
	if (is("idle") && number >= 0 && !random_below(200))
		idle();
	spin(500 + random_below(3000));
	flushes = is("periodic") && now_ns() >= next_flush;
	next_flush = flushes ? now_ns() + PERIOD_NS : next_flush;

	rawpmu_enter(region);
	walk(start, STEPS);
	rawpmu_mark(region);
	walk(sink, cancels || flushes ? 40 * STEPS : STEPS);
	if (cold)
		other[OTHER_BYTES / 2 + number * PAGE] = 1;
	if (number < 0)
		rawpmu_cancel(region);
	rawpmu_leave(region, (uint64_t)type << 56 | (uint32_t)number);
}

int main(int argc, char **argv)
{
	long passes = argc > 2 ? strtol(argv[2], NULL, 10) : 100000;
	struct rawpmu_region *region;
	struct rawpmu *pmu;

	if (argc < 2)
		return 2;
	fault = argv[1];
	seed = now_ns();
	other = calloc(OTHER_BYTES, 1);
	for (uint32_t i = 1; i < SLOTS; i++) {
		uint32_t earlier = random_below(i);

		table[i] = table[earlier];
		table[earlier] = i;
	}
	if (is("preemption"))
		start_competitor();
	pmu = rawpmu_open(NULL, NULL, NULL);
	region = rawpmu_region(pmu, "path", "decode,apply");
	if (!region || !other)
		return 1;
	for (long number = is("warm-up") ? 0 : -WARM_UP; number < passes; number++)
		run_pass(region, number);
	rawpmu_close(pmu);
	return 0;
}
