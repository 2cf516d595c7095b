// SPDX-License-Identifier: MIT
/*
 * On this host, with `rawpmu record` draining from another CPU: the cost of a pass and of a span,
 * beside that of reading the time by hand. Batches of each take turns, so that all meet the same
 * conditions.
 */
#include "tests/bench/timing.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 1000, BATCHES = 5000, TIMES = 1 << 19 };

static struct rawpmu *fenced;
static struct rawpmu_region *region, *unfenced_region;
static struct timespec times[TIMES][2];
static volatile uint64_t ticks[TIMES][2];
static size_t next;

#define BATCH_OF(name, ...)                                              \
	static __attribute__((noinline, aligned(64))) void name(void)    \
	{                                                                \
		size_t at = next;                                        \
		for (int i = 0; i < BATCH; i++, at = (at + 1) % TIMES) { \
			__VA_ARGS__;                                     \
		}                                                        \
		next = at;                                               \
	}

BATCH_OF(fenced_by_hand, LFENCE(); ticks[at][0] = read_tsc(); LFENCE(); LFENCE();
	 ticks[at][1] = read_tsc())
BATCH_OF(pass, rawpmu_enter(region); rawpmu_leave(region, at))
BATCH_OF(span, struct rawpmu_span s; rawpmu_begin(fenced, &s); rawpmu_end(fenced, &s);
	 ticks[at][0] = rawpmu_ns(fenced, &s))
BATCH_OF(bare_by_hand, ticks[at][0] = read_tsc(); ticks[at][1] = read_tsc())
BATCH_OF(unfenced_pass, rawpmu_enter(unfenced_region); rawpmu_leave(unfenced_region, at))
BATCH_OF(clocks, clock_gettime(CLOCK_MONOTONIC, &times[at][0]);
	 clock_gettime(CLOCK_MONOTONIC, &times[at][1]))

/* A row's ratio is to the last row above it that is not indented. */
static struct row {
	const char *name;
	void (*batch)(void);
	double ns[BATCHES];
} rows[] = {
	{ "two fenced rdtsc, with their stores", fenced_by_hand, { 0 } },
	{ "  a recorded pass", pass, { 0 } },
	{ "  a span, with rawpmu_ns", span, { 0 } },
	{ "  two clock_gettime calls, stored", clocks, { 0 } },
	{ "two bare rdtsc, with their stores", bare_by_hand, { 0 } },
	{ "  an unfenced pass", unfenced_pass, { 0 } },
};

/* A batch of each in every millisecond, which is a million passes a second for each region. */
static int measure(void)
{
	const struct row *end = rows + sizeof(rows) / sizeof(*rows);
	double start, base = 0;

	fenced = open_time(RAWPMU_FENCE_LFENCE);
	region = open_region(fenced, "fenced", NULL, 0);
	unfenced_region = open_region(open_time(RAWPMU_FENCE_NONE), "unfenced", NULL, 0);
	memset(times, 1, sizeof(times));
	memset((void *)ticks, 1, sizeof(ticks));
	start = now_ns();
	for (size_t batch = 0; batch < BATCHES; batch++) {
		while (now_ns() < start + (double)batch * 1e6)
			;
		for (struct row *row = rows; row < end; row++) {
			double before = now_ns();

			row->batch();
			row->ns[batch] = (now_ns() - before) / BATCH;
		}
	}
	printf("On this host, time backend, %.2f million passes a second, medians of %d batches:\n",
	       2 * BATCH * BATCHES * 1e3 / (now_ns() - start), BATCHES);
	for (struct row *row = rows; row < end; row++) {
		double ns = quantile(row->ns, BATCHES, 0.5);

		base = *row->name == ' ' ? base : ns;
		printf("  %-40s %5.1f ns  %.2f\n", row->name, ns, ns / base);
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const char capture[] = "build/bench.rawpmu";
	char cpu[24];
	int status;

	if (argc > 1)
		return measure();
	snprintf(cpu, sizeof(cpu), "%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	if (!fork()) {
		execl("build/rawpmu", "rawpmu", "record", "--cpu", cpu, "-o", capture, argv[0],
		      "measure", NULL);
		err(1, "build/rawpmu");
	}
	wait(&status);
	unlink(capture);
	return !!status;
}
