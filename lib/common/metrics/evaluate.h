/* SPDX-License-Identifier: MIT */
/* Computes a metric's value from counts. */
#ifndef COMMON_METRICS_EVALUATE_H
#define COMMON_METRICS_EVALUATE_H

#include "common/metrics/metric.h"

/* What was measured: a count for each event, and the duration. NaN means unknown. */
struct readings {
	const struct event *events;
	const double *counts;
	size_t count;
	double seconds, ticks;
};

/* Finds the index in @events of each of the metric's inputs, which must all have the same modes. */
int metric_match(const struct metric *metric, const struct event *events, size_t count,
		 int *positions, struct rawpmu_error *error);
/* Returns the metric's value, or NaN with the reason in @error. */
double metric_evaluate(const struct metric *metric, const struct readings *readings,
		       struct rawpmu_error *error);

#endif
