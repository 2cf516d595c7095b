// SPDX-License-Identifier: MIT
#include "analysis/patterns/pattern.h"
#include "common/support/array.h"

#include <math.h>

#define CLEARER 1.5 /* A wider tail tells a pattern if its share is this much larger. */

const struct pattern *pattern_of(const struct patterns *patterns, enum pattern_kind kind)
{
	for_each_item(pattern, patterns->list, patterns->count)
		if (pattern->kind == kind)
			return pattern;
	return NULL;
}

void add_pattern(struct patterns *patterns, const struct pattern *pattern)
{
	size_t at = patterns->count;

	if (at == MOST_PATTERNS)
		return;
	for (; at && patterns->list[at - 1].share < pattern->share; at--)
		patterns->list[at] = patterns->list[at - 1];
	patterns->list[at] = *pattern;
	patterns->count++;
}

void remove_pattern(struct patterns *patterns, enum pattern_kind kind)
{
	size_t kept = 0;

	for (size_t i = 0; i < patterns->count; i++)
		if (patterns->list[i].kind != kind)
			patterns->list[kept++] = patterns->list[i];
	patterns->count = kept;
}

/* A tick can hide another period, but a whole fraction of it is most likely the tick again. */
static bool hides_period(const struct pattern *known, const struct pattern *pattern)
{
	double times = known->period.length / pattern->period.length;

	return known->period.tick_hz && !pattern->period.tick_hz &&
	       (pattern->period.in_passes || pattern->share > 0.75 ||
		fabs(times - round(times)) > 0.02 * times);
}

/* In another tail, bursts and a change in the typical pass are mostly the host's. */
static bool is_news(const struct patterns *known, const struct pattern *pattern)
{
	if (pattern->kind == PATTERN_BURST ||
	    (pattern->kind == PATTERN_WARM_UP && pattern->warm_up.mild) ||
	    (pattern->kind == PATTERN_DRIFT && pattern->drift.of_all))
		return false;
	for_each_item(other, known->list, known->count)
		if (other->kind == pattern->kind &&
		    !(other->kind == PATTERN_PERIODIC && hides_period(other, pattern)))
			return false;
	return true;
}

void merge_other_tail(struct patterns *patterns, const struct patterns *found,
		      percentile_t percentile, bool wider)
{
	for (size_t i = 0; i < found->count; i++) {
		struct pattern pattern = found->list[i];
		const struct pattern *known = pattern_of(patterns, pattern.kind);

		if (wider && known && pattern.share > CLEARER * known->share &&
		    (pattern.kind == PATTERN_VALUE || pattern.kind == PATTERN_AFTER_IDLE))
			remove_pattern(patterns, pattern.kind);
		pattern.other_tail = percentile;
		if (is_news(patterns, &pattern))
			add_pattern(patterns, &pattern);
	}
}

const char *pattern_name(enum pattern_kind kind)
{
	static const char *const names[] = {
		[PATTERN_VALUE] = "value",	     [PATTERN_WARM_UP] = "warm-up",
		[PATTERN_AFTER_IDLE] = "after-idle", [PATTERN_PERIODIC] = "periodic",
		[PATTERN_DRIFT] = "drift",	     [PATTERN_BURST] = "burst",
		[PATTERN_SAME_TAG] = "same-tag",
	};

	return names[kind];
}
