/* SPDX-License-Identifier: MIT */
/* Exact percentiles of every value of a region's passes, in bounded memory. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/capture/capture.h"

enum { MAX_PERCENTILES = 16, SUMMARY_BITS = 11, MOST_KEPT_VALUES = 4 << 20 };

/* A percentile in millionths, so that ranks are exact: p99.9 is 999000. */
typedef uint32_t percentile_t;
#define PERCENTILE(percent) ((percentile_t)((percent) * 10000 + 0.5))

struct series {
	uint64_t count;
	int64_t min, max; /* RAWPMU_NO_COUNT, like the percentiles, if there is no value */
	double sum;
	int64_t percentiles[MAX_PERCENTILES];
	uint64_t *histogram; /* kept for the whole pass's time alone; see histogram.h */
};

struct summary {
	const struct captured_region *region;
	uint64_t passes, disturbed, flagged[FLAG_COUNT];
	int64_t first_unix_ns, last_unix_ns;
	struct series *series; /* as a pass's values */
	/*
	 * For each stream of the capture, as a pass's values: sums over the passes that have
	 * counts.
	 */
	double **stream_sums;
	size_t stream_count;
};

struct summary_request {
	percentile_t percentiles[MAX_PERCENTILES];
	size_t percentile_count;
	const bool *wanted; /* for each of a pass's values; NULL is all */
	pass_visitor *also; /* sees each pass once; may be NULL */
	void *data;
};

/* percentile.c */

/* The nearest rank: the least value that has at least that share of them at or below it. */
uint64_t rank_of(percentile_t percentile, uint64_t count);
/* "p99.9", "p50", "min" or "max". */
bool parse_percentile(const char *text, percentile_t *percentile);
struct percentile_name {
	char text[16];
} percentile_name(percentile_t percentile);

/* summary.c. Free the summary either way. */
int summarise(const struct selection *selection, const struct summary_request *request,
	      struct summary *summary, struct rawpmu_error *error);
void summary_free(struct summary *summary);

static inline const struct series *series_at(const struct summary *summary, unsigned int row,
					     unsigned int column)
{
	return &summary->series[row * summary->region->columns + column];
}

/* metrics.c: over the passes that counted all its inputs together */
struct metric;
double summary_metric(const struct capture *capture, const struct summary *summary,
		      unsigned int row, const struct metric *metric, struct rawpmu_error *error);

/* worst.c: a pass_visitor that keeps the slowest passes */
struct kept_pass {
	const struct stream *stream;
	uint64_t sequence, tag;
	int64_t unix_ns;
	unsigned int flags;
	int64_t values[];
};

struct worst {
	struct kept_pass **passes;
	size_t count, room, value_count;
};

bool worst_init(struct worst *worst, const struct captured_region *region, size_t room);
void worst_visit(const struct pass *pass, void *worst);
/* The slowest first. No more can be added after this. */
void worst_sort(struct worst *worst);
void worst_free(struct worst *worst);

#endif
