// SPDX-License-Identifier: MIT
/*
 * On this host: how much recording slows a workload that just fits a cache. The workload follows a
 * random cycle through its lines, a few in each pass, and only that part of the pass is timed.
 */
#include "tests/bench/timing.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, LOADS = 16, PASSES = 40000, TURNS = 41, HUGE_PAGE = 2 << 20 };

static void **make_cycle(size_t bytes)
{
	size_t lines = bytes / LINE, room = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
	void *(*line)[LINE / sizeof(void *)] = aligned_alloc(HUGE_PAGE, room);
	unsigned int seed = 1;

	if (!line)
		err(3, "aligned_alloc");
	/* In a huge page, the lines spread evenly over the cache's sets. */
	madvise(line, room, MADV_HUGEPAGE);
	for (size_t i = 0; i < lines; i++)
		*line[i] = line[i];
	for (size_t i = lines - 1; i; i--) {
		size_t other = (size_t)rand_r(&seed) % i;
		void *next = *line[i];

		*line[i] = *line[other];
		*line[other] = next;
	}
	return *line;
}

static __attribute__((noinline)) double ticks_of_work(struct rawpmu_region *region, void **at)
{
	uint64_t ticks = 0;

	for (int pass = 0; pass < PASSES; pass++) {
		rawpmu_enter(region);
		rawpmu_mark(region);
		LFENCE();
		ticks -= read_tsc();
		LFENCE();
		for (int i = 0; i < LOADS; i++)
			at = *at;
		__asm__ volatile("lfence" : "+r"(at));
		ticks += read_tsc();
		LFENCE();
		rawpmu_mark(region);
		rawpmu_leave(region, pass);
	}
	return (double)ticks;
}

static void compare(const char *cache, long bytes, struct rawpmu_region *const *regions)
{
	void **cycle = bytes > 0 ? make_cycle(bytes / 8 * 7) : NULL;
	double ratios[2][TURNS];

	if (!cycle) {
		printf("  the size of the %s is not known\n", cache);
		return;
	}
	for (int turn = 0; turn < TURNS; turn++)
		for (int i = 0; i < 2; i++)
			ratios[i][turn] =
				ticks_of_work(regions[i], cycle) / ticks_of_work(NULL, cycle);
	printf("  %s, %4ld KiB %+13.1f%% %+13.1f%%\n", cache, bytes / 8 * 7 >> 10,
	       100 * (quantile(ratios[0], TURNS, 0.5) - 1),
	       100 * (quantile(ratios[1], TURNS, 0.5) - 1));
	free(cycle);
}

int main(void)
{
	struct rawpmu *pmu = open_time(RAWPMU_FENCE_LFENCE);
	struct rawpmu_region *regions[] = { open_region(pmu, "large", "a,b,c", 0),
					    open_region(pmu, "small", "a,b,c", 64 << 10) };

	printf("On this host, how much a three-stage pass for every %d loads slows a workload that\n"
	       "fills 7/8 of a cache, medians of %d turns:\n",
	       LOADS, TURNS);
	printf("  %12s %14s %14s\n", "", "16 MiB ring", "64 KiB ring");
	compare("L1", sysconf(_SC_LEVEL1_DCACHE_SIZE), regions);
	compare("L2", sysconf(_SC_LEVEL2_CACHE_SIZE), regions);
	rawpmu_close(pmu);
	return 0;
}
