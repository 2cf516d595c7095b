// SPDX-License-Identifier: MIT
#include "common/cpu/tsc.h"

#include <time.h>
#include <x86intrin.h>

enum {
	ATTEMPTS = 16, /* tries at reading the two clocks together */
	PRECISION = 20000, /* the rate is wanted to one part in this many */
	LONGEST_NS = 20000000, /* the longest measurement, whatever its precision */
};

/* The TSC and the kernel's clock, read at nearly the same time. */
struct moment {
	uint64_t ticks, ns;
	uint64_t uncertainty; /* in ticks */
};

/* Reads the clock between two readings of the TSC, and keeps the attempt with the least gap. */
static struct moment read_clocks(void)
{
	struct moment best = { .uncertainty = UINT64_MAX };

	for (int i = 0; i < ATTEMPTS; i++) {
		struct timespec time;
		uint64_t before = __rdtsc(), uncertainty;

		clock_gettime(CLOCK_MONOTONIC_RAW, &time);
		uncertainty = __rdtsc() - before;
		if (uncertainty < best.uncertainty)
			best = (struct moment){ before + uncertainty / 2,
						time.tv_sec * 1000000000ULL + time.tv_nsec,
						uncertainty };
	}
	return best;
}

uint64_t tsc_measure_khz(void)
{
	static uint64_t cached;
	uint64_t khz = __atomic_load_n(&cached, __ATOMIC_RELAXED);
	struct moment start, end;

	if (khz)
		return khz;
	start = read_clocks();
	do
		end = read_clocks();
	while (end.ticks - start.ticks < (start.uncertainty + end.uncertainty + 1) * PRECISION &&
	       end.ns - start.ns < LONGEST_NS);
	khz = (uint64_t)((double)(end.ticks - start.ticks) * 1e6 /
			 (double)MAX(end.ns - start.ns, 1));
	khz = MAX(khz, 1);
	__atomic_store_n(&cached, khz, __ATOMIC_RELAXED);
	return khz;
}
