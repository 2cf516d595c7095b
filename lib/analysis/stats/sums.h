/* SPDX-License-Identifier: MIT */
/*
 * The sums from which metrics are worked out. A ratio of counts from different passes would be
 * wrong, so passes are summed in groups, by the events that they have counts of.
 */
#ifndef ANALYSIS_STATS_SUMS_H
#define ANALYSIS_STATS_SUMS_H

#include "analysis/capture/passes.h"

/* A pass that would need one group more than this is left out of the sums. */
enum { MOST_SUM_GROUPS = 4096, SUM_SLOTS = 2 * MOST_SUM_GROUPS };

struct sum_key {
	uint64_t columns; /* The mask of the columns that its passes have counts in. */
	uint64_t rows, counted_rows; /* The rows that it sums, and those that have the counts. */
};

struct sum_group {
	struct sum_key key;
	uint64_t passes;
	double ticks[MAX_ROWS];
	double values[]; /* Indexed like a pass's values. */
};

/* All zeros is no passes. */
struct sums {
	struct sum_group **slots; /* A hash table of SUM_SLOTS, once there is a pass. */
	size_t group_count;
	bool short_of_memory;
};

/* Adds a pass of @region, if it has counts. */
void sums_add(struct sums *sums, const struct captured_region *region, const struct pass *pass);
/* The same for many passes, whose values are added up already and whose weight is their number. */
void sums_add_totals(struct sums *sums, const struct captured_region *region,
		     const struct pass *totals);
void sums_free(struct sums *sums);

#endif
