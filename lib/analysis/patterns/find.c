// SPDX-License-Identifier: MIT
/*
 * One fault can look like several patterns: a warm-up is also a burst, and if tags count the
 * passes, it also has tags in common. So the more specific patterns are looked for first, and each
 * hides its passes from the rest.
 */
#include "analysis/patterns/find.h"
#include "analysis/patterns/attached.h"
#include "analysis/patterns/bursts.h"
#include "analysis/patterns/course.h"
#include "analysis/patterns/idle.h"
#include "analysis/patterns/period.h"
#include "analysis/patterns/same_tag.h"
#include "analysis/patterns/tag_bits.h"
#include "common/support/array.h"

#include <math.h>

#define SAME_PASSES 0.9

enum { MOST_VALUES = 3, MOST_PERIODS = 2 };

static bool is_power_of_two(double number)
{
	return __builtin_popcountll((uint64_t)number) == 1 && (double)(uint64_t)number == number;
}

/* Every 512th pass has the low bits of its tag in common too, and either may be what matters. */
static void add_counted_value(struct search *search, const struct pattern *period,
			      uint64_t counting_bits)
{
	struct pattern value;

	if (period->period.in_passes && is_power_of_two(period->period.length) &&
	    find_value(search, counting_bits & ((uint64_t)period->period.length - 1), &value) &&
	    value.share >= SAME_PASSES * period->share)
		add_pattern(search->found, &value);
}

static void find_periods(struct search *search, uint64_t counting_bits)
{
	struct pattern found;
	double last = 0;

	for (int i = 0; i < MOST_PERIODS && find_period(search, &found); i++) {
		for_each_subject(subject, search)
			subject->in_step = subject->fits;
		if (fabs(found.period.length - last) > last / 100) {
			report_pattern(search, &found);
			add_counted_value(search, &found, counting_bits);
		}
		for_each_subject(subject, search)
			subject->covered |= subject->in_step;
		last = found.period.length;
	}
}

static void find_values(struct search *search, uint64_t allowed)
{
	struct pattern found;

	for (int i = 0; i < MOST_VALUES && (find_attached_value(search, &found) ||
					    find_value(search, allowed, &found));
	     i++) {
		report_pattern(search, &found);
		cover_fits(search);
	}
}

static void search_in_order(struct search *search)
{
	struct clock_bits clock = find_clock_bits(search);
	bool drifts;

	measure_distances(search);
	find_warm_up(search);
	mark_bursts(search);
	mark_same_tags(search);
	drifts = find_drift(search);
	find_after_idle(search, true);
	find_values(search, ~(clock.counting | (drifts ? clock.sticky : clock.eras)));
	find_periods(search, clock.counting);
	/* A timer tends to expire in a long gap, so a mild preference for those comes after it. */
	if (!pattern_of(search->found, PATTERN_AFTER_IDLE))
		find_after_idle(search, false);
	find_same_tags(search);
	if (!drifts)
		find_bursts(search);
}

int find_patterns(const struct pass_sample *sample, struct patterns *patterns,
		  struct rawpmu_error *error)
{
	struct search search = { sample, .found = patterns };

	patterns->count = 0;
	search.subjects = search_allocate(&search, sample->count, sizeof(*search.subjects));
	if (!search.subjects)
		return out_of_memory(error);
	for_each_item(pass, sample->passes, sample->count) {
		bool slow = pass->band == BAND_TAIL;

		if (slow || pass->at_random)
			search.subjects[search.count++] = (struct subject){ pass, .slow = slow };
		search.slow_count += slow;
	}
	if (search.slow_count && search.slow_count < search.count)
		search_in_order(&search);
	free(search.subjects);
	return search.short_of_memory ? out_of_memory(error) : 0;
}
