// SPDX-License-Identifier: MIT
/*
 * Usage: hotspots split ROUNDS | (rare | even | short) PASSES | threshold
 *
 * Known answers for `rawpmu profile`. In "split" one function has the cycles and another the cache
 * misses. The rest record the region "path": in "rare", one pass in a hundred also calls rare().
 */
#include <err.h>
#include <rawpmu.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))
/* The name in the instruction keeps the compiler from merging two such functions. */
#define SPIN(name, turns) \
	__asm__ volatile("mov %0, %%rcx\n1: dec %%rcx\njnz 1b # " name : : "r"(turns) : "rcx", "cc")

static volatile char memory[2 << 20];

static SEPARATE void compute(long turns)
{
	SPIN("compute", turns);
}

static SEPARATE void decode(long turns)
{
	SPIN("decode", turns);
}

static SEPARATE void rare(long turns)
{
	SPIN("rare", turns);
}

static SEPARATE void between_passes(long turns)
{
	SPIN("between", turns);
}

static SEPARATE void wander(void)
{
	for (size_t at = 0; at < sizeof(memory); at += 64)
		memory[at]++; /* the line that misses */
}

static SEPARATE void split(long rounds)
{
	while (rounds--) {
		compute(20000000);
		wander();
	}
}

static SEPARATE void make_passes(struct rawpmu_region *path, const char *mode, long passes)
{
	long turns = strcmp(mode, "short") ? 800 : 30;
	bool has_rare = !strcmp(mode, "rare");
	uint64_t random = 1;

	for (long pass = 0; pass < passes; pass++) {
		long size;

		random = random * 6364136223846793005ULL + 1442695040888963407ULL;
		size = turns + (long)(random >> 33) % turns;
		between_passes(turns);
		rawpmu_enter(path);
		compute(2 * size);
		decode(size);
		if (has_rare && pass % 100 == 57)
			rare(20 * turns);
		rawpmu_leave(path, pass);
	}
}

/* Passes 3 and 7 take a million turns, and the others ten. */
static void cross_threshold(struct rawpmu_region *path)
{
	for (int pass = 0; pass < 10; pass++) {
		rawpmu_enter(path);
		compute(pass % 4 == 3 ? 1000000 : 10);
		rawpmu_leave(path, pass);
	}
}

int main(int argc, char **argv)
{
	struct rawpmu_region_opts opts = { .size = sizeof(opts) };
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	struct rawpmu_region *path = NULL;
	struct rawpmu_error error;
	struct rawpmu *pmu;

	if (argc < 2)
		errx(2, "which mode?");
	if (!strcmp(argv[1], "split")) {
		split(count);
		return 0;
	}
	opts.threshold_ns = strcmp(argv[1], "threshold") ? 0 : 100000;
	pmu = rawpmu_open(opts.threshold_ns ? "cycles,instructions" : NULL, NULL, &error);
	if (pmu)
		path = rawpmu_region_with(pmu, "path", NULL, &opts, &error);
	if (!path)
		errx(3, "%s", error.text);
	if (opts.threshold_ns)
		cross_threshold(path);
	else
		make_passes(path, argv[1], count);
	rawpmu_close(pmu);
	return 0;
}
