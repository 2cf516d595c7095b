/* SPDX-License-Identifier: MIT */
/* Slow passes that come together. */
#ifndef ANALYSIS_PATTERNS_BURSTS_H
#define ANALYSIS_PATTERNS_BURSTS_H

#include "analysis/patterns/search.h"

/* Sets .since_slow and .until_slow in every subject. */
void measure_distances(struct search *search);
/* If there are bursts, sets the search's .burst_within, and marks their later passes as echoes. */
void mark_bursts(struct search *search);
/* Whether the passes that no pattern covers have bursts. */
bool has_bursts(const struct search *search);
/* Reports the bursts among the passes that no other pattern covers. */
void find_bursts(struct search *search);

#endif
