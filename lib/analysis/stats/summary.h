/* SPDX-License-Identifier: MIT */
/* Percentiles of every value of a region's passes, in bounded memory. Only thinning costs accuracy.
 */
#ifndef ANALYSIS_STATS_SUMMARY_H
#define ANALYSIS_STATS_SUMMARY_H

#include "analysis/capture/passes.h"
#include "analysis/stats/percentile.h"
#include "analysis/stats/sums.h"

enum { MAX_PERCENTILES = 16, SUMMARY_BITS = 11, MOST_KEPT_VALUES = 4 << 20 };

/* One row and column, over all the passes. With no value, the statistics are RAWPMU_NO_COUNT. */
struct series {
	uint64_t count;
	int64_t min, max;
	double sum;
	int64_t percentiles[MAX_PERCENTILES]; /* In the order of the request. */
	uint64_t *histogram; /* Only the whole pass's time keeps one; see histogram.h. */
};

struct summary {
	const struct captured_region *region;
	uint64_t passes, disturbed, flagged[FLAG_COUNT];
	/* Of a thinned region: the passes over its threshold, and the greatest weight of any. */
	uint64_t slow, heaviest;
	struct series *series; /* Indexed like a pass's values. */
	struct sums sums;
};

struct summary_request {
	percentile_t percentiles[MAX_PERCENTILES];
	size_t percentile_count;
	size_t only_of_time; /* The last so many are found only for the whole pass's time. */
	const bool *wanted; /* Which of a pass's values to summarise; NULL for all. */
	pass_visitor *also; /* If this is set, it sees each pass once, with .data. */
	void *data;
	bool with_sums; /* For summary_metric(). */
};

/* For .wanted: only the whole pass's time. */
extern const bool time_alone[MAX_ROWS * MAX_COLUMNS];

/* Without .also and .with_sums, it uses the selection's threads. Free it even on failure. */
int summarise(const struct selection *selection, const struct summary_request *request,
	      struct summary *summary, struct rawpmu_error *error);
void summary_free(struct summary *summary);

static inline const struct series *series_at(const struct summary *summary, unsigned int row,
					     unsigned int column)
{
	return &summary->series[row * summary->region->columns + column];
}

/* The share of the passes that have that flag, or any flag; NaN if the backend cannot see it. */
double flag_share(const struct summary *summary, unsigned int bit);
double disturbed_share(const struct summary *summary);

#endif
