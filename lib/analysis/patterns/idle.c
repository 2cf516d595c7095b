// SPDX-License-Identifier: MIT
#include "analysis/patterns/idle.h"
#include "common/support/median.h"

#include <math.h>
#include <stdlib.h>

/* A gap is idle time only if it is well above the typical one, and long enough to cool anything. */
#define LEAST_TIMES_TYPICAL 1.5
enum { LEAST_IDLE_NS = 500, CLEAR_ODDS = 40 };

/* The gap that best marks the slow passes, or 0. @gaps are sorted; bit 0 is set if slow. */
static int64_t best_gap(const int64_t *gaps, size_t count, struct evidence evidence, double least)
{
	double best = 0;
	int64_t gap = 0;

	for (size_t i = count; i-- && (double)(gaps[i] >> 1) >= least;) {
		double strength;

		*(gaps[i] % 2 ? &evidence.slow_with : &evidence.others_with) += 1;
		if (i && gaps[i - 1] >> 1 == gaps[i] >> 1)
			continue;
		strength = conviction(&evidence, evidence.slow);
		if (strength > best) {
			best = strength;
			gap = gaps[i] >> 1;
		}
	}
	return gap;
}

/* No real gap is near this limit, but a damaged capture's could overflow. */
static int64_t gap_of(const struct subject *subject)
{
	return (int64_t)MIN(subject->pass->idle_ns, 1e18F);
}

/*
 * When the host takes the CPU between two passes, that leaves a gap and a cold pass too. It also
 * strikes inside passes, so those stalls show how many of the long gaps are its doing.
 */
static bool gaps_are_the_hosts(const struct search *search, const struct pattern *pattern)
{
	const struct pass_sample *sample = search->sample;
	double gaps = 0, stalls = 0,
	       exposure = pattern->idle.typical_ns / MAX((double)sample->median_ns, 1);

	for_each_subject(subject, search) {
		double weight = sample->weights[subject->slow ? BAND_TAIL : BAND_ORDINARY];
		double extra = subject->pass->values[0] - (double)sample->median_ns;

		gaps += subject->fits * weight;
		stalls += (subject->slow && !subject->fits &&
			   extra >= (pattern->idle.least_ns - pattern->idle.typical_ns) / 2) *
			  weight;
	}
	/* One stall could be luck, which a program that is seldom in a pass would magnify. */
	return gaps <= (stalls + 2 * sqrt(stalls)) * (stalls > 1 ? exposure : MIN(exposure, 10));
}

void find_after_idle(struct search *search, bool only_if_clear)
{
	int64_t *gaps = search_allocate(search, search->count, sizeof(*gaps));
	struct pattern pattern = { .kind = PATTERN_AFTER_IDLE };
	struct evidence sides = { 0 };
	size_t count = 0;
	int64_t least;

	if (!gaps)
		return;
	for_each_witness(subject, search) {
		if (isnan(subject->pass->idle_ns))
			continue;
		gaps[count++] = 2 * gap_of(subject) + subject->slow;
		add_evidence(&sides, subject->slow, false);
	}
	pattern.idle.typical_ns = (double)(median(gaps, count) >> 1);
	least = best_gap(gaps, count, sides,
			 MAX(LEAST_TIMES_TYPICAL * pattern.idle.typical_ns, LEAST_IDLE_NS));
	free(gaps);
	if (!least)
		return;
	pattern.idle.least_ns = (double)least;
	for_each_subject(subject, search)
		subject->fits = !isnan(subject->pass->idle_ns) && gap_of(subject) >= least;
	sides = count_fits(search);
	if ((only_if_clear && evidence_odds(&sides) < CLEAR_ODDS) ||
	    gaps_are_the_hosts(search, &pattern))
		return;
	include_followers(search, &pattern);
	report_fits(search, &pattern);
	cover_fits(search);
}
