/* SPDX-License-Identifier: MIT */
/* A metric's value over a region's passes. */
#ifndef ANALYSIS_STATS_METRICS_H
#define ANALYSIS_STATS_METRICS_H

#include "analysis/stats/summary.h"
#include "common/metrics/metric.h"

/* Uses the passes that counted all its inputs together. With none, it is NaN and @error says why.
 */
double summary_metric(const struct capture *capture, const struct summary *summary,
		      unsigned int row, const struct metric *metric, struct rawpmu_error *error);

#endif
