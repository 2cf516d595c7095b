// SPDX-License-Identifier: MIT
/*
 * Regions for the command's tests to read. Usage: writer MODE [NUMBER [REGION [STAGES]]]
 * A pass's tag is its number. Modes that run until a signal print "ready" first.
 */
#include <pthread.h>
#include <rawpmu.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char *name = "path", *stages = "a,b";
static struct rawpmu_region_opts opts = { .size = sizeof(opts) };
static long number = 1000;
static volatile sig_atomic_t stopped;

static void stop(int signal)
{
	stopped = signal;
}

static struct rawpmu_region *open_region(struct rawpmu **pmu, const char *region_name)
{
	struct rawpmu_error error;
	struct rawpmu_region *region;

	*pmu = *pmu ? *pmu : rawpmu_open(getenv("WRITER_EVENTS"), NULL, &error);
	region = *pmu ? rawpmu_region_with(*pmu, region_name, stages, &opts, &error) : NULL;
	if (!region) {
		fprintf(stderr, "writer: %s\n", error.text);
		exit(9);
	}
	return region;
}

static void pass(struct rawpmu_region *region, long tag)
{
	rawpmu_enter(region);
	__asm__ volatile(".rept 20\nnop\n.endr");
	rawpmu_mark(region);
	__asm__ volatile(".rept 300\nnop\n.endr");
	rawpmu_leave(region, tag);
}

static void *count_passes(void *close)
{
	struct rawpmu *pmu = NULL;
	struct rawpmu_region *region = open_region(&pmu, name);

	for (long tag = 0; tag < number; tag++)
		pass(region, tag);
	rawpmu_close(close ? pmu : NULL);
	return NULL;
}

/* Two processes of two threads, and a child that probes a region that is not its own. */
static void many(void)
{
	struct rawpmu *pmu = NULL;
	struct rawpmu_region *inherited = open_region(&pmu, "parent's");
	pid_t child = fork();
	pthread_t thread;

	if (!child)
		pass(inherited, -1);
	pthread_create(&thread, NULL, count_passes, &number);
	count_passes(NULL);
	pthread_join(thread, NULL);
	if (child)
		waitpid(child, NULL, 0);
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* Every 50th pass is switched out. A sleep whose timer has already expired would not do that. */
static void nap(void)
{
	struct rawpmu *pmu = NULL;
	struct rawpmu_region *region = open_region(&pmu, name);

	for (long tag = 0; tag < number; tag++) {
		rawpmu_enter(region);
		rawpmu_mark(region);
		if (tag % 50 == 0)
			for (long before = sleeps_so_far(); sleeps_so_far() == before;)
				usleep(1000);
		rawpmu_leave(region, tag);
	}
}

static void *trespass(void *region)
{
	for (long tag = 0; tag < number; tag++)
		pass(region, tag);
	return NULL;
}

/* One pass of the region's owner, after NUMBER of another thread. */
static void share(void)
{
	struct rawpmu *pmu = NULL;
	struct rawpmu_region *region = open_region(&pmu, name);
	pthread_t thread;

	pthread_create(&thread, NULL, trespass, region);
	pthread_join(thread, NULL);
	pass(region, number);
}

/* Tag 0 is right, 1 has too few marks, 2 and 3 too many; 4 is cancelled and 5 never entered. */
static void misuse(void)
{
	static const int marks[] = { 1, 0, 2, 100000, 1 };
	struct rawpmu *pmu = NULL;
	struct rawpmu_region *region = open_region(&pmu, name);

	for (int tag = 0; tag < 5; tag++) {
		rawpmu_enter(region);
		for (int i = 0; i < marks[tag]; i++)
			rawpmu_mark(region);
		if (tag == 4)
			rawpmu_cancel(region);
		rawpmu_leave(region, tag);
	}
	rawpmu_mark(region);
	rawpmu_leave(region, 5);
	pass(region, 6);
	rawpmu_close(pmu);
	pass(region, 7);
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* NUMBER passes a second, each with a region inside it. */
static void serve(void)
{
	struct rawpmu *pmu = NULL;
	struct rawpmu_region *outer = open_region(&pmu, name), *inner = open_region(&pmu, "inner");
	long start = microseconds();

	signal(SIGTERM, stop);
	puts("ready");
	fflush(stdout);
	for (long tag = 0; !stopped; tag++) {
		while (microseconds() - start < tag * 1000000 / number && !stopped)
			usleep(500);
		rawpmu_enter(outer);
		pass(inner, tag);
		rawpmu_mark(outer);
		rawpmu_leave(outer, tag);
	}
	rawpmu_close(pmu);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "count";

	number = argc > 2 ? strtol(argv[2], NULL, 10) : number;
	name = argc > 3 ? argv[3] : name;
	stages = argc > 4 ? argv[4] : stages;
	opts.one_in = strcmp(mode, "sample") ? 0 : 10;
	opts.ring_bytes = strcmp(mode, "small") ? 0 : 64 << 10;
	opts.flags = strcmp(mode, "tsc-marks") ? 0 : RAWPMU_REGION_TSC_MARKS;
	if (!strcmp(mode, "many"))
		many();
	else if (!strcmp(mode, "nap"))
		nap();
	else if (!strcmp(mode, "share"))
		share();
	else if (!strcmp(mode, "misuse"))
		misuse();
	else if (!strcmp(mode, "serve"))
		serve();
	else
		count_passes(NULL);
	if (!strcmp(mode, "crash"))
		raise(SIGKILL);
	return 0;
}
