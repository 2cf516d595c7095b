/* SPDX-License-Identifier: MIT */
/* How calibration gets one cost from many samples, for spans and for passes. */
#ifndef PROBE_SESSION_TYPICAL_H
#define PROBE_SESSION_TYPICAL_H

#include "common/cpu/tsc.h"

enum { WARM_UP = 16, FEW_SAMPLES = 101, MOST_SAMPLES = 2001, MOST_ATTEMPTS = 4000 };

/* A TSC that advances in steps shows a finer cost only in the mean of many samples. */
static inline size_t samples_for(uint64_t tsc_step)
{
	return tsc_step > 1 ? MOST_SAMPLES : FEW_SAMPLES;
}

/* Waits for an irregular time, so that the samples cannot fall in step with the TSC. */
static inline void dither(uint64_t tsc_step, int attempt)
{
	if (tsc_step > 1)
		delay((unsigned int)attempt * 2654435761U >> 26);
}

/*
 * Returns the mean of the @samples that are near their median, and sorts them. The median alone
 * would be a whole number of steps for a quantity that advances by @step at a time.
 */
int64_t typical_value(int64_t *samples, size_t count, uint64_t step);

#endif
