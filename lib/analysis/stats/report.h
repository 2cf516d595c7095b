/* SPDX-License-Identifier: MIT */
/* What `rawpmu report` says of one region: percentiles, metrics and the slowest passes. */
#ifndef ANALYSIS_STATS_REPORT_H
#define ANALYSIS_STATS_REPORT_H

#include "analysis/stats/metrics.h"
#include "analysis/stats/worst.h"
#include "common/events/catalog.h"
#include "common/metrics/select.h"

enum { REPORT_PERCENTILES = 4, HISTOGRAM_ROWS = 14 };

/* p50, p90, p99 and p99.9. */
extern const percentile_t report_percentiles[REPORT_PERCENTILES];

struct report {
	const struct capture *capture;
	const struct captured_region *region;
	bool clean; /* The disturbed passes were left out. */
	struct summary summary;
	struct worst worst;
	struct metric_list metrics;
};

struct histogram_row {
	int64_t from_ns;
	uint64_t passes;
};

/*
 * Keeps the @worst slowest passes. If @metrics is NULL, the report has every built-in metric that
 * the events allow. It must be freed even on failure.
 *
 * A CPU's table is slow to read, so one @catalog serves each report in turn. It starts as zeros,
 * and the caller frees it after the last.
 */
int report_region(const struct selection *selection, size_t worst, const char *metrics,
		  struct catalog *catalog, struct report *report, struct rawpmu_error *error);
void report_free(struct report *report);

/* Counts the disturbed passes, whether or not they were left out. */
uint64_t report_disturbed(const struct report *report);
/* Divides the passes' times on a logarithmic scale, and returns the number of rows. */
size_t report_histogram(const struct report *report, struct histogram_row rows[HISTOGRAM_ROWS]);

#endif
