// SPDX-License-Identifier: MIT
#include "common/cpu/tsc.h"
#include "common/support/median.h"

#include <x86intrin.h>

enum {
	ATTEMPTS = 16, /* tries at reading the two clocks together */
	PRECISION = 20000, /* the rate is wanted to one part in this many */
	LONGEST_NS = 20000000, /* the longest measurement, whatever its precision */
	DELAYS = 512, /* of different lengths, from which the step is found */
	JITTER_TICKS = 2, /* two readings within one step can still differ by this much */
};

/* Reads the clock between two readings of the TSC, and keeps the attempt with the least gap. */
struct moment tsc_moment(clockid_t clock)
{
	struct moment best = { .uncertainty = UINT64_MAX };

	for (int i = 0; i < ATTEMPTS; i++) {
		struct timespec time;
		uint64_t before = __rdtsc(), uncertainty;

		clock_gettime(clock, &time);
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
	start = tsc_moment(CLOCK_MONOTONIC_RAW);
	do
		end = tsc_moment(CLOCK_MONOTONIC_RAW);
	while (end.ticks - start.ticks < (start.uncertainty + end.uncertainty + 1) * PRECISION &&
	       end.ns - start.ns < LONGEST_NS);
	khz = (uint64_t)((double)(end.ticks - start.ticks) * 1e6 /
			 (double)MAX(end.ns - start.ns, 1));
	khz = MAX(khz, 1);
	__atomic_store_n(&cached, khz, __ATOMIC_RELAXED);
	return khz;
}

/* With steps, the lengths fall in clusters, and most of their range is in the gaps between. */
uint64_t tsc_step_of(int64_t *lengths, size_t count)
{
	size_t first = count / 10, last = count - 1 - count / 10;
	int64_t gaps = 0, in_gaps = 0, range;

	sort_counts(lengths, count);
	range = lengths[last] - lengths[first];
	for (size_t i = first; i < last; i++) {
		if (lengths[i + 1] - lengths[i] <= JITTER_TICKS)
			continue;
		gaps++;
		in_gaps += lengths[i + 1] - lengths[i];
	}
	return gaps > 1 && 4 * in_gaps > 3 * range ? (uint64_t)((range + gaps / 2) / gaps) : 1;
}

uint64_t tsc_measure_step(void)
{
	static uint64_t cached;
	uint64_t step = __atomic_load_n(&cached, __ATOMIC_RELAXED);
	int64_t lengths[DELAYS];

	if (step)
		return step;
	for (unsigned int i = 0; i < DELAYS; i++) {
		uint64_t start = __rdtsc();

		_mm_lfence();
		delay(i / 2);
		_mm_lfence();
		lengths[i] = (int64_t)(__rdtsc() - start);
	}
	step = tsc_step_of(lengths, DELAYS);
	__atomic_store_n(&cached, step, __ATOMIC_RELAXED);
	return step;
}
