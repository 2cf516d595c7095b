/* SPDX-License-Identifier: MIT */
/* Slow passes that agree in some bits of their tags. */
#ifndef ANALYSIS_PATTERNS_TAG_BITS_H
#define ANALYSIS_PATTERNS_TAG_BITS_H

#include "analysis/patterns/search.h"

/* Bits of the tag that say more about when a pass ran than about what it did. */
struct clock_bits {
	uint64_t counting; /* They count the passes. */
	uint64_t sticky; /* They change within a thread, but seldom. */
	uint64_t eras; /* Of those, the ones that change only a few times in all. */
};

struct clock_bits find_clock_bits(const struct search *search);
/* Finds the clearest field among the @allowed bits, and leaves .fits set. False if none. */
bool find_value(struct search *search, uint64_t allowed, struct pattern *pattern);

#endif
