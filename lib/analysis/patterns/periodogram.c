// SPDX-License-Identifier: MIT
/* A period's power is the sum of cos(2 pi gap / period), over gaps of half a period or more. */
#include "analysis/patterns/periodogram.h"
#include "common/support/array.h"
#include "common/support/median.h"

#include <math.h>

#define STANDS_OUT_SIGMAS 3.5

/* From one frequency to the next, the phase of the longest gap moves by this part of a turn. */
enum { STEPS_PER_TURN = 8, LONGEST_TIMES_MEDIAN = 3 };

void set_gaps(struct gaps *gaps, int64_t *lengths, size_t count)
{
	int64_t longest = count ? LONGEST_TIMES_MEDIAN * median(lengths, count) : 0;

	for (gaps->count = 0; gaps->count < count && lengths[gaps->count] <= longest; gaps->count++)
		gaps->lengths[gaps->count] = (double)lengths[gaps->count];
}

static bool stands_out(const struct gaps *gaps, double power)
{
	return power >= STANDS_OUT_SIGMAS * sqrt((double)gaps->count / 2);
}

bool period_stands_out(const struct gaps *gaps, double period)
{
	double power = 0;

	for_each_item(gap, gaps->lengths, gaps->count)
		power += *gap >= period / 2 ? cos(2 * M_PI * *gap / period) : 0;
	return gaps->count && stands_out(gaps, power);
}

/* Adds to @power[i] for the frequency i * @step. Chebyshev's recurrence gives the cosines. */
static void add_gap(double gap, double step, double *power, size_t count)
{
	double turn = 2 * M_PI * gap * step, twice_cosine = 2 * cos(turn);
	size_t first = (size_t)MIN(ceil(M_PI / turn), (double)count);
	double now = cos(turn * (double)first), before = cos(turn * ((double)first - 1));

	for (size_t i = first; i < count; i++) {
		double next = twice_cosine * now - before;

		power[i] += now;
		before = now;
		now = next;
	}
}

/* Every fraction of a true period has about its power, so the first high peak is the likeliest. */
size_t propose_periods(const struct gaps *gaps, double shortest, double periods[MOST_PROPOSALS])
{
	static const double heights[MOST_PROPOSALS] = { 0.5, 0.7, 0.9 };
	double power[FREQUENCIES] = { 0 }, step, highest = 0;
	size_t count, peak = 0, proposed = 0;

	if (!gaps->count)
		return 0;
	step = 1 / (STEPS_PER_TURN * gaps->lengths[gaps->count - 1]);
	count = (size_t)MIN(1 / (shortest * step) + 2, FREQUENCIES);
	for_each_item(gap, gaps->lengths, gaps->count)
		add_gap(*gap, step, power, count);
	for (size_t i = 0; i < count; i++)
		highest = MAX(highest, power[i]);
	for (size_t i = 0; i < MOST_PROPOSALS && stands_out(gaps, highest); i++) {
		if (power[peak] >= heights[i] * highest)
			continue;
		while (peak + 1 < count &&
		       (power[peak] < heights[i] * highest || power[peak + 1] > power[peak]))
			peak++;
		if (stands_out(gaps, power[peak]))
			periods[proposed++] = 1 / ((double)peak * step);
	}
	return proposed;
}

double distance_off_period(double distance, double period)
{
	double periods = floor(distance / period + 0.5);

	return periods >= 1 ? fabs(distance - periods * period) : INFINITY;
}

/* Least squares, over the gaps that fit ever more closely, while an eighth of them still do. */
double refine_period(const struct gaps *gaps, double period)
{
	static const double tolerances[] = { 0.25, 0.12, 0.04, 0.01, 0.002 };

	for_each_item(tolerance, tolerances, ARRAY_SIZE(tolerances)) {
		double sum = 0, squares = 0;
		size_t fitting = 0;

		for_each_item(gap, gaps->lengths, gaps->count) {
			double periods = floor(*gap / period + 0.5);

			if (distance_off_period(*gap, period) > *tolerance * period)
				continue;
			sum += periods * *gap;
			squares += periods * periods;
			fitting++;
		}
		if (fitting * 8 <= gaps->count)
			break;
		period = sum / squares;
	}
	return period;
}
