/* SPDX-License-Identifier: MIT */
/* A metric's value over a region's passes. */
#ifndef ANALYSIS_STATS_METRICS_H
#define ANALYSIS_STATS_METRICS_H

#include "analysis/stats/summary.h"
#include "common/metrics/metric.h"

struct metric_value {
	double value;
	uint64_t passes; /* How many it comes from. */
};

/* Uses the passes that counted all its inputs. With none, the value is NaN and @error says why. */
struct metric_value summary_metric(const struct summary *summary, unsigned int row,
				   const struct metric *metric, struct rawpmu_error *error);

#endif
