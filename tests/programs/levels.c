// SPDX-License-Identifier: MIT
/*
 * Usage: levels PASSES [METRIC...]   Reads lines that the lab's last-level cache holds, in the
 * stage "near", and as many that it does not, in "far". With 0 passes it goes on until it is
 * killed. With metrics, it then prints each one's value for a span of either kind, and the
 * session's notes.
 */
#include <rawpmu.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, LINES_READ = 64, WARM_UP = 100, MOST_TRIES = 100 };

struct level {
	size_t bytes, at;
	const volatile char *memory;
};

static __attribute__((noinline)) void read_lines(struct level *level)
{
	const volatile char *first = level->memory + level->at;

	for (size_t line = 0; line < LINES_READ; line++)
		(void)first[line * LINE];
	level->at = (level->at + (size_t)LINES_READ * LINE) % level->bytes;
}

static void print_metric(const struct rawpmu *pmu, const char *metric, struct level *level)
{
	int64_t counts[RAWPMU_MAX_COUNTERS];
	struct rawpmu_error error = { 0 };
	struct rawpmu_span span;

	/* The first tries bring the level back into the caches. */
	for (int tries = -WARM_UP; tries <= 0 || (tries < MOST_TRIES && rawpmu_flags(pmu, &span));
	     tries++) {
		rawpmu_begin(pmu, &span);
		read_lines(level);
		rawpmu_end(pmu, &span);
	}
	for (unsigned int i = 0; i < rawpmu_event_count(pmu); i++)
		counts[i] = rawpmu_count(pmu, &span, i);
	printf("%g ", rawpmu_metric(pmu, metric, counts, &error));
	if (error.code)
		fprintf(stderr, "%s\n", error.text);
}

int main(int argc, char **argv)
{
	struct level near = { .bytes = 128 << 10 }, far = { .bytes = 2 << 20 };
	struct rawpmu *pmu = rawpmu_open(getenv("OWN_EVENTS"), NULL, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "levels", "near,far");
	long passes = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	near.memory = mmap(NULL, near.bytes + far.bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (!region || near.memory == MAP_FAILED)
		return 2;
	far.memory = near.memory + near.bytes;
	for (long pass = -WARM_UP; !passes || pass < passes; pass++) {
		rawpmu_enter(region);
		read_lines(&near);
		rawpmu_mark(region);
		read_lines(&far);
		if (pass < 0)
			rawpmu_cancel(region);
		rawpmu_leave(region, pass);
		if (!passes && pass >= 0)
			usleep(2000);
	}
	for (int i = 2; i < argc; i++) {
		print_metric(pmu, argv[i], &near);
		print_metric(pmu, argv[i], &far);
		putchar('\n');
	}
	if (argc > 2)
		fputs(rawpmu_notes(pmu), stderr);
	rawpmu_close(pmu);
	return 0;
}
