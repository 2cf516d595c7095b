// SPDX-License-Identifier: MIT
/*
 * On this host, with `rawpmu record` draining from another CPU: the cost of a pass, and its rate.
 */
#include <err.h>
#include <rawpmu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1000, BATCHES = 5000, TIMES = 1 << 19 };

static struct timespec times[TIMES][2];

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
	qsort(values, BATCHES, sizeof(*values), by_value);
	return values[BATCHES / 2];
}

/* A batch of each in every millisecond, which is a million recorded passes a second. */
static int measure(void)
{
	static double passes[BATCHES], clocks[BATCHES];
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };
	struct rawpmu *pmu = rawpmu_open("", &opts, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "empty", NULL);
	double start;

	memset(times, 1, sizeof(times));
	start = now_ns();
	for (size_t batch = 0, next = 0; batch < BATCHES; batch++) {
		double before, between;

		while ((before = now_ns()) < start + (double)batch * 1e6)
			;
		for (int i = 0; i < BATCH; i++) {
			rawpmu_enter(region);
			rawpmu_leave(region, i);
		}
		between = now_ns();
		for (int i = 0; i < BATCH; i++, next = (next + 1) % TIMES) {
			clock_gettime(CLOCK_MONOTONIC, &times[next][0]);
			clock_gettime(CLOCK_MONOTONIC, &times[next][1]);
		}
		passes[batch] = (between - before) / BATCH;
		clocks[batch] = (now_ns() - between) / BATCH;
	}
	printf("On this host, time backend, %.2f million passes a second, medians of %d batches:\n",
	       BATCH * BATCHES * 1e3 / (now_ns() - start), BATCHES);
	printf("  a recorded pass                          %5.1f ns\n", median(passes));
	printf("  two clock_gettime calls, into an array   %5.1f ns\n", median(clocks));
	rawpmu_close(pmu);
	return !region;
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
