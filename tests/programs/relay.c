// SPDX-License-Identifier: MIT
/*
 * Usage: relay threads|processes FAULT MESSAGES [GAP_NS]
 *
 * Sends messages through the regions "first", "middle" and "last", one every GAP_NS, and
 * prints each one's tag and its time by the program's own clock. With processes, the last
 * region is in a child. With no gap, messages go in packets of 32, each when the one before
 * has come out.
 *
 *	stall	one pass of the middle region spins for 100 gaps; with "stalls", one in 500 does
 *	misses	one pass of the middle region reads memory that is cold
 *	burst	1,000 messages come at once
 *	sleep	the middle thread sleeps for 100 gaps, between two passes
 */
#include <inttypes.h>
#include <pthread.h>
#include <rawpmu.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FIRST, MIDDLE, LAST, HOPS };
enum { PACKET = 32, BURST = 1000, STALL_GAPS = 100, COLD_LINES = 2048 };

/* A message is its number, so a queue is a count. */
static struct shared {
	struct {
		_Alignas(64) atomic_uint_fast64_t count;
	} done[HOPS];
	atomic_uint ready;
	int64_t times[][2];
} *shared;

static const char *fault;
static uint64_t messages, planted;
static int64_t gap_ns;
static const volatile char *cold;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* In the lab, a pause lets the next CPU have its turn. */
static void relax(void)
{
	__builtin_ia32_pause();
	if (gap_ns)
		sched_yield();
}

static void await(int hop, uint64_t count)
{
	__builtin_ia32_pause();
	while (atomic_load(&shared->done[hop].count) < count)
		relax();
}

static struct rawpmu_region *start(const char *name, const char *stages)
{
	struct rawpmu_region_opts opts = { .size = sizeof(opts) };
	struct rawpmu_region *region;
	struct rawpmu_error error;
	struct rawpmu *pmu;

	pthread_setname_np(pthread_self(), name);
	pmu = rawpmu_open(NULL, NULL, &error);
	region = pmu ? rawpmu_region_with(pmu, name, stages, &opts, &error) : NULL;
	if (!region) {
		fprintf(stderr, "relay: %s\n", error.text);
		exit(3);
	}
	atomic_fetch_add(&shared->ready, 1);
	while (atomic_load(&shared->ready) < HOPS)
		usleep(1000);
	return region;
}

static void spin_for(int64_t ns)
{
	for (int64_t end = now() + ns; now() < end;)
		;
}

/* Every pass runs the same instructions, so the planted one differs only in its misses. */
static void read_lines(size_t stride)
{
	for (size_t line = 0; line < COLD_LINES; line++)
		(void)cold[line * stride];
}

static void *middle(void *unused)
{
	struct rawpmu_region *region = start("middle", "look,act");
	bool misses = !strcmp(fault, "misses"), stalls = !strcmp(fault, "stalls"),
	     stall = !strcmp(fault, "stall"), sleeps = !strcmp(fault, "sleep");

	for (uint64_t id = 0; id < messages; id++) {
		if (sleeps && id == planted)
			usleep(STALL_GAPS * gap_ns / 1000);
		await(FIRST, id + 1);
		rawpmu_enter(region);
		if (gap_ns)
			spin_for(gap_ns / 10);
		rawpmu_mark(region);
		if (misses)
			read_lines((size_t)(id == planted) * 64);
		if ((stall && id == planted) || (stalls && id % 500 == 250))
			spin_for(STALL_GAPS * gap_ns);
		rawpmu_leave(region, id);
		atomic_store(&shared->done[MIDDLE].count, id + 1);
	}
	return NULL;
}

static void *last(void *unused)
{
	struct rawpmu_region *region = start("last", NULL);

	for (uint64_t id = 0; id < messages; id++) {
		await(MIDDLE, id + 1);
		rawpmu_enter(region);
		shared->times[id][1] = gap_ns ? now() : 0;
		rawpmu_leave(region, id);
		atomic_store(&shared->done[LAST].count, id + 1);
	}
	return NULL;
}

/* After a delay it does not catch up, so only the planted burst is one. */
static void first(void)
{
	struct rawpmu_region *region = start("first", NULL);
	bool bursts = !strcmp(fault, "burst");

	for (uint64_t id = 0; id < messages; id++) {
		if (!gap_ns && id % PACKET == 0)
			await(LAST, id);
		while (gap_ns && id && !(bursts && id - planted < BURST) &&
		       now() < shared->times[id - 1][0] + gap_ns)
			relax();
		rawpmu_enter(region);
		shared->times[id][0] = gap_ns ? now() : 0;
		rawpmu_leave(region, id);
		atomic_store(&shared->done[FIRST].count, id + 1);
	}
}

/* Its pages are there, and its lines have been pushed out of every cache. */
static void make_cold_memory(void)
{
	size_t bytes = strcmp(fault, "misses") ? 1 : 8 << 20;

	cold = memset(malloc(bytes), 1, bytes);
}

int main(int argc, char **argv)
{
	pthread_t threads[HOPS];
	int status = 0;
	pid_t child;
	size_t bytes;

	if (argc < 4)
		return 2;
	fault = argv[2];
	messages = strtoull(argv[3], NULL, 10);
	gap_ns = argc > 4 ? strtoll(argv[4], NULL, 10) : 0;
	planted = messages / 2 / PACKET * PACKET;
	bytes = sizeof(*shared) + messages * sizeof(*shared->times);
	shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = strcmp(argv[1], "processes") ? -1 : fork();
	/* This touches every page, so that no pass takes a fault. */
	for (size_t at = 0; at < bytes; at += 4096)
		__atomic_fetch_or((char *)shared + at, 0, __ATOMIC_RELAXED);
	if (!child)
		exit(!!last(NULL));
	make_cold_memory();
	if (pthread_create(&threads[MIDDLE], NULL, middle, NULL) ||
	    (child < 0 && pthread_create(&threads[LAST], NULL, last, NULL)))
		return 3;
	first();
	pthread_join(threads[MIDDLE], NULL);
	if (child < 0)
		pthread_join(threads[LAST], NULL);
	else
		waitpid(child, &status, 0);
	for (uint64_t id = 0; gap_ns && id < messages; id++)
		printf("%" PRIu64 " %" PRId64 "\n", id,
		       shared->times[id][1] - shared->times[id][0]);
	return !!status;
}
