// SPDX-License-Identifier: MIT
/*
 * A time between two pairs lies on the line through them. NTP or PTP may have changed the clock's
 * rate or set it in between, and the lines before and after show by how much.
 */
#include "analysis/capture/clock.h"
#include "common/cpu/tsc.h"
#include "common/support/array.h"

#include <math.h>

/* The kernel corrects a clock's frequency by at most 500 ppm, and the TSC's rate is good to 50. */
#define MOST_DRIFT 550e-6
/* No time daemon slews faster than chrony's default limit, which is one part in 12. */
#define MOST_SLEW 0.1
#define FINE_RATE 10e-6

enum { FURTHEST_NEIGHBOUR = 16 };

double drift_in(double ns)
{
	return fabs(ns) * MOST_DRIFT;
}

bool clock_add(struct clock *clock, const struct clock_pair *pair)
{
	if (pair->unix_ns > BIT(62) || pair->uncertainty > MOST_TICKS ||
	    (clock->count && pair->tsc <= clock->pairs[clock->count - 1].tsc))
		return true;
	return array_push(clock->pairs, clock->count, *pair);
}

static double ns_of(const struct clock *clock, double ticks)
{
	return ticks * 1e6 / (double)clock->khz;
}

static double length_of(const struct clock_pair *from, const struct clock_pair *to)
{
	return fabs((double)(int64_t)(to->tsc - from->tsc));
}

/* In nanoseconds a tick. */
static double rate_of(const struct clock_pair *from, const struct clock_pair *to)
{
	return (double)(int64_t)(to->unix_ns - from->unix_ns) /
	       (double)(int64_t)(to->tsc - from->tsc);
}

/*
 * The rate on one @side, -1 or 1, of pair @at, or NaN. Over much less than @ticks it would be too
 * noisy to compare with.
 */
static double rate_beside(const struct clock *clock, size_t at, int side, double ticks)
{
	size_t other = at + side;

	for (int tries = 0; other < clock->count && tries < FURTHEST_NEIGHBOUR;
	     other += side, tries++)
		if (2 * length_of(&clock->pairs[at], &clock->pairs[other]) >= ticks)
			return rate_of(&clock->pairs[at], &clock->pairs[other]);
	return NAN;
}

static double error_after(const struct clock *clock, size_t at)
{
	const struct clock_pair *from = &clock->pairs[at], *to = from + 1;
	double ticks = length_of(from, to), rate = rate_of(from, to);
	double bend = fmax(fabs(rate - rate_beside(clock, at, -1, ticks)),
			   fabs(rate - rate_beside(clock, at + 1, 1, ticks)));

	return (isnan(bend) ? fabs(rate - ns_of(clock, 1)) : bend) * ticks +
	       ns_of(clock, (double)MAX(from->uncertainty, to->uncertainty) / 2);
}

void clock_assess(struct clock *clock)
{
	size_t off_rate = 0;

	for (size_t at = 0; at + 1 < clock->count; at++) {
		double rate = rate_of(&clock->pairs[at], &clock->pairs[at + 1]);

		clock->error_ns = fmax(clock->error_ns, error_after(clock, at));
		off_rate += fabs(rate / ns_of(clock, 1) - 1) > MOST_SLEW;
	}
	clock->erratic = off_rate > 1 && 2 * off_rate >= clock->count;
	if (clock->erratic)
		clock->count = 0;
}

double clock_ns_per_tick(const struct clock *clock)
{
	const struct clock_pair *last = clock->count > 1 ? &clock->pairs[clock->count - 1] : NULL;
	double stated = ns_of(clock, 1);

	if (!last || clock->error_ns > FINE_RATE * ns_of(clock, length_of(clock->pairs, last)) ||
	    fabs(rate_of(clock->pairs, last) / stated - 1) > MOST_DRIFT)
		return stated;
	return rate_of(clock->pairs, last);
}

/*
 * Sets the pairs on either side of @tsc. If it cannot be put between two, it returns false and sets
 * *@from to the nearest. The clock may have been set since the thread's own pair, or the host
 * booted.
 */
static bool find_pairs(const struct clock *clock, uint64_t tsc, const struct clock_pair **from,
		       const struct clock_pair **to)
{
	size_t low = 0, high = clock->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (clock->pairs[middle].tsc <= tsc)
			low = middle + 1;
		else
			high = middle;
	}
	*from = low ? &clock->pairs[low - 1] : &clock->start;
	*to = low < clock->count ? &clock->pairs[low] : &clock->start;
	if (low && low < clock->count)
		return true;
	if (!low && clock->count && tsc >= (*from)->tsc &&
	    fabs(rate_of(*from, *to) / ns_of(clock, 1) - 1) <= MOST_DRIFT)
		return true;
	if (llabs(ticks_between(tsc, (*to)->tsc)) < llabs(ticks_between(tsc, (*from)->tsc)))
		*from = *to;
	return false;
}

int64_t clock_unix_ns(const struct clock *clock, uint64_t tsc)
{
	const struct clock_pair *from, *to;

	if (find_pairs(clock, tsc, &from, &to))
		return (int64_t)(from->unix_ns +
				 (uint64_t)llround((double)(tsc - from->tsc) * rate_of(from, to)));
	return (int64_t)(from->unix_ns +
			 (uint64_t)ticks_to_ns(ticks_between(from->tsc, tsc), clock->khz));
}

double clock_error_ns(const struct clock *clock, uint64_t tsc)
{
	const struct clock_pair *from, *to;
	bool has_both = find_pairs(clock, tsc, &from, &to);
	double ticks = fabs((double)ticks_between(from->tsc, tsc));

	if (clock_covers(clock, tsc))
		return clock->error_ns;
	if (has_both)
		ticks = 2 * MIN(ticks, (double)(to->tsc - tsc));
	return drift_in(ns_of(clock, ticks)) + ns_of(clock, (double)from->uncertainty / 2);
}
