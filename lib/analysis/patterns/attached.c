// SPDX-License-Identifier: MIT
/* Each value that a slow pass has is tried alone, with all above it, and with all below it. */
#include "analysis/patterns/attached.h"

#include <stdlib.h>

/* A value sticks if it changes this many times less often than it would in a random order. */
enum { STICKY_TIMES = 20, FEW_ERAS = 64 };

struct witness {
	int64_t value;
	bool slow;
};

struct best {
	double strength;
	struct pattern pattern;
	unsigned int place;
};

static int by_value(const void *first, const void *second)
{
	const struct witness *a = first, *b = second;

	return (a->value > b->value) - (a->value < b->value);
}

/*
 * A sequence number or a time only says when a pass ran, and so does a value that changes a few
 * times in a run. The searches in time are the judges of that.
 */
static bool tells_time(const struct search *search, unsigned int place, double chance_of_change)
{
	size_t pairs = 0, rises = 0, falls = 0;

	for (size_t i = 1; i < search->count; i++) {
		const struct sampled_pass *a = search->subjects[i - 1].pass,
					  *b = search->subjects[i].pass;

		if (!same_thread(a, b))
			continue;
		pairs++;
		rises += b->attached[place] > a->attached[place];
		falls += b->attached[place] < a->attached[place];
	}
	if (rises + falls < FEW_ERAS)
		return (double)((rises + falls) * STICKY_TIMES) < chance_of_change * (double)pairs;
	return MIN(rises, falls) * STICKY_TIMES < rises + falls;
}

/* A range wins over one of its values only if it is clearly better. */
static void try_range(struct best *best, const struct evidence *evidence, double trials,
		      int64_t least, int64_t most)
{
	double strength = conviction(evidence, trials);

	if (strength && strength - (least != most) > best->strength) {
		best->strength = strength - (least != most);
		best->pattern.value.least = least;
		best->pattern.value.most = most;
	}
}

/* Returns the chance that two passes at random have different values. */
static double try_every_range(const struct witness *sorted, size_t count, struct evidence sides,
			      double trials, struct best *best)
{
	struct evidence above = sides, below = sides;
	double same = 0;

	above.slow_with = sides.slow;
	above.others_with = sides.others;
	for (size_t first = 0, end; first < count; first = end) {
		int64_t value = sorted[first].value;
		struct evidence alone = sides;

		for (end = first; end < count && sorted[end].value == value; end++)
			*(sorted[end].slow ? &alone.slow_with : &alone.others_with) += 1;
		same += (double)(end - first) * (double)(end - first);
		if (alone.slow_with)
			try_range(best, &alone, trials, value, value);
		if (value != RAWPMU_NO_COUNT) {
			below.slow_with += alone.slow_with;
			below.others_with += alone.others_with;
		}
		if (value != RAWPMU_NO_COUNT && alone.slow_with) {
			try_range(best, &above, trials, value, INT64_MAX);
			try_range(best, &below, trials, RAWPMU_NO_COUNT + 1, value);
		}
		above.slow_with -= alone.slow_with;
		above.others_with -= alone.others_with;
	}
	return 1 - same / ((double)count * (double)count);
}

static void try_value(const struct search *search, unsigned int place, struct witness *witnesses,
		      struct best *best)
{
	const struct captured_region *region = search->sample->region;
	struct best found = { .place = place,
			      .pattern = { PATTERN_VALUE,
					   .value.name = region->attached_names[place] } };
	struct evidence sides = { 0 };
	size_t count = 0, distinct = 1;
	double chance_of_change;

	for_each_witness(subject, search) {
		witnesses[count++] =
			(struct witness){ subject->pass->attached[place], subject->slow };
		add_evidence(&sides, subject->slow, false);
	}
	qsort(witnesses, count, sizeof(*witnesses), by_value);
	for (size_t i = 1; i < count; i++)
		distinct += witnesses[i].value != witnesses[i - 1].value;
	chance_of_change = try_every_range(witnesses, count, sides,
					   3.0 * (double)distinct * region->attached_count, &found);
	if (found.strength > best->strength && !tells_time(search, place, chance_of_change))
		*best = found;
}

bool find_attached_value(struct search *search, struct pattern *pattern)
{
	unsigned int count = search->sample->region->attached_count;
	struct witness *witnesses =
		count ? search_allocate(search, search->count, sizeof(*witnesses)) : NULL;
	struct best best = { 0 };

	for (unsigned int place = 0; witnesses && place < count; place++)
		try_value(search, place, witnesses, &best);
	free(witnesses);
	if (!best.strength)
		return false;
	*pattern = best.pattern;
	for_each_subject(subject, search)
		subject->fits = subject->pass->attached[best.place] >= pattern->value.least &&
				subject->pass->attached[best.place] <= pattern->value.most;
	measure_fits(search, pattern);
	return true;
}
