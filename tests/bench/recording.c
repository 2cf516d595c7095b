// SPDX-License-Identifier: MIT
/*
 * On this host, with `rawpmu record` draining from another CPU: the cost of a pass and of a span on
 * the time backend, beside that of reading the time by hand.
 */
#include "tests/bench/batches.h"

#include <sys/wait.h>
#include <unistd.h>

static struct rawpmu *fenced;
static struct rawpmu_region *region, *unfenced_region;
static struct timespec times[TIMES][2];

BATCH_OF(pass, rawpmu_enter(region); rawpmu_leave(region, at))
BATCH_OF(span, struct rawpmu_span s; rawpmu_begin(fenced, &s); rawpmu_end(fenced, &s);
	 ticks[at][0] = rawpmu_ns(fenced, &s))
BATCH_OF(bare_by_hand, ticks[at][0] = read_tsc(); ticks[at][1] = read_tsc())
BATCH_OF(unfenced_pass, rawpmu_enter(unfenced_region); rawpmu_leave(unfenced_region, at))
BATCH_OF(clocks, clock_gettime(CLOCK_MONOTONIC, &times[at][0]);
	 clock_gettime(CLOCK_MONOTONIC, &times[at][1]))

static struct timed rows[] = {
	{ "two fenced rdtsc, with their stores", fenced_by_hand, { 0 } },
	{ "  a recorded pass", pass, { 0 } },
	{ "  a span, with rawpmu_ns", span, { 0 } },
	{ "  two clock_gettime calls, stored", clocks, { 0 } },
	{ "two bare rdtsc, with their stores", bare_by_hand, { 0 } },
	{ "  an unfenced pass", unfenced_pass, { 0 } },
};

static int measure(void)
{
	fenced = open_time(RAWPMU_FENCE_LFENCE);
	region = open_region(fenced, "fenced", NULL, 0);
	unfenced_region = open_region(open_time(RAWPMU_FENCE_NONE), "unfenced", NULL, 0);
	memset(times, 1, sizeof(times));
	time_in_turns(rows, sizeof(rows) / sizeof(*rows));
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
