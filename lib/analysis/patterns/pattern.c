// SPDX-License-Identifier: MIT
#include "analysis/patterns/pattern.h"
#include "common/support/array.h"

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
