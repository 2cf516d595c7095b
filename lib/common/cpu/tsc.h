/* SPDX-License-Identifier: MIT */
/* The time-stamp counter's rate and resolution. */
#ifndef COMMON_CPU_TSC_H
#define COMMON_CPU_TSC_H

#include "common/support/base.h"

#include <time.h>

/* The TSC and one of the kernel's clocks, read at nearly the same time. */
struct moment {
	uint64_t ticks, ns;
	uint64_t uncertainty; /* The clock was read within half this many ticks of .ticks. */
};

struct moment tsc_moment(clockid_t clock);

/*
 * Times the TSC against the kernel's clock, for when the module is not there to give its rate. The
 * first call spins for at most about 20 ms, and later ones return the same result.
 */
uint64_t tsc_measure_khz(void);

/*
 * Returns the ticks by which the TSC advances at a time, which on AMD can be 10 ns' worth. The
 * first call takes some tens of microseconds, and later ones return the same result.
 */
uint64_t tsc_measure_step(void);
/* The step that shows in the lengths of @count delays of many different sizes. It sorts them. */
uint64_t tsc_step_of(int64_t *lengths, size_t count);

/* Takes longer with each of the @turns, by about a cycle. */
static inline void delay(unsigned int turns)
{
	while (turns--)
		__asm__ volatile("");
}

/* Rounds to the nearest nanosecond. */
static inline int64_t ticks_to_ns(int64_t ticks, uint64_t khz)
{
	double ns = (double)ticks * 1e6 / (double)khz;

	return (int64_t)(ns + (ns < 0 ? -0.5 : 0.5));
}

#endif
