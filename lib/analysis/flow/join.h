/* SPDX-License-Identifier: MIT */
/* Pairs each pass of one region with the pass of the region before that sent it its message. */
#ifndef ANALYSIS_FLOW_JOIN_H
#define ANALYSIS_FLOW_JOIN_H

#include "analysis/flow/records.h"
#include "analysis/flow/uses.h"

enum { FLOW_MAX_THREADS = 4096 }; /* In one region and one run. */

struct link_counts {
	/* These three add up to the later region's passes. */
	uint64_t joined, no_earlier, ambiguous;
	uint64_t overlapping; /* Of the joined, those that began before the earlier pass had ended.
			       */
	/* Of those with no earlier pass, some whose tag came later, and the most that it did. */
	uint64_t reversed, reversed_ticks;
	uint64_t no_later, several_later; /* Of the earlier region's passes. */
};

/*
 * Joins the records at @pair, and those that follow them in the array. For each of the second
 * region's, @earlier gets an index into the first's, or NO_INDEX. @uses has room for the first's.
 */
int join_pair(struct records *pair, struct uses *uses, uint32_t *earlier,
	      struct link_counts *counts, struct rawpmu_error *error);

#endif
