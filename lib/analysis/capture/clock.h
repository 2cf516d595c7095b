/* SPDX-License-Identifier: MIT */
/* Turns readings of the TSC into Unix time, by the pairs that the recorder has saved. */
#ifndef ANALYSIS_CAPTURE_CLOCK_H
#define ANALYSIS_CAPTURE_CLOCK_H

#include "analysis/capture/format.h"

/* A longer time cannot be real, and sums of such times could overflow. */
#define MOST_TICKS BIT(52)

struct clock {
	struct clock_pair *pairs; /* The recorder's, in order. They belong to the capture. */
	size_t count;
	double error_ns; /* The most that a time between two of them can be wrong by. */
	bool erratic; /* They showed that the TSC does not keep its rate, and were dropped. */
	struct clock_pair start; /* The thread's own, from when it made its region. */
	uint64_t khz;
};

/* Appends a pair, unless it is out of order or out of range. False if memory ran out. */
bool clock_add(struct clock *clock, const struct clock_pair *pair);
/* Follows the last clock_add(). It needs .khz, and sets .error_ns and .erratic. */
void clock_assess(struct clock *clock);

/* The pairs give a finer rate than .khz, which matters in a wait of milliseconds. */
double clock_ns_per_tick(const struct clock *clock);
int64_t clock_unix_ns(const struct clock *clock, uint64_t tsc);
/* The most that clock_unix_ns() can be wrong by there. */
double clock_error_ns(const struct clock *clock, uint64_t tsc);
/* The most that Unix time is taken to gain or lose on the TSC in @ns, if nobody sets it. */
double drift_in(double ns);

static inline bool clock_covers(const struct clock *clock, uint64_t tsc)
{
	return clock->count > 1 && tsc >= clock->pairs->tsc &&
	       tsc <= clock->pairs[clock->count - 1].tsc;
}

/* The ticks from one reading to another, which may be earlier, kept within MOST_TICKS. */
static inline int64_t ticks_between(uint64_t from, uint64_t to)
{
	return MAX(MIN((int64_t)(to - from), (int64_t)MOST_TICKS), -(int64_t)MOST_TICKS);
}

#endif
