// SPDX-License-Identifier: MIT
/*
 * Only the kernel knows the TSC's rate, so without the module it is timed against the kernel's
 * clock.
 */
#include "common/cpu/cpu.h"

#include <time.h>
#include <x86intrin.h>

enum { BRACKETS = 16, PRECISION = 20000, LONGEST_NS = 20000000 };

struct moment {
	uint64_t ticks, ns, doubt;
};

/* The clock reading that two TSC readings bracket most tightly. */
static struct moment now(void)
{
	struct moment best = { .doubt = UINT64_MAX };

	for (int i = 0; i < BRACKETS; i++) {
		struct timespec time;
		uint64_t before = __rdtsc(), doubt;

		clock_gettime(CLOCK_MONOTONIC_RAW, &time);
		doubt = __rdtsc() - before;
		if (doubt < best.doubt)
			best = (struct moment){ before + doubt / 2,
						time.tv_sec * 1000000000ULL + time.tv_nsec, doubt };
	}
	return best;
}

uint64_t tsc_measure_khz(void)
{
	static uint64_t known;
	uint64_t khz = __atomic_load_n(&known, __ATOMIC_RELAXED);
	struct moment start, end;

	if (khz)
		return khz;
	start = now();
	do
		end = now();
	while (end.ticks - start.ticks < (start.doubt + end.doubt + 1) * PRECISION &&
	       end.ns - start.ns < LONGEST_NS);
	khz = (uint64_t)((double)(end.ticks - start.ticks) * 1e6 /
			 (double)MAX(end.ns - start.ns, 1));
	khz = MAX(khz, 1);
	__atomic_store_n(&known, khz, __ATOMIC_RELAXED);
	return khz;
}
