/* SPDX-License-Identifier: MIT */
/* A metric: a formula over events, compiled for one CPU. */
#ifndef COMMON_METRICS_METRIC_H
#define COMMON_METRICS_METRIC_H

#include "common/events/catalog.h"
#include "common/metrics/expr.h"

struct metric {
	char name[EVENT_NAME_SIZE];
	const char *description, *unit; /* valid for as long as the catalog is */
	double scale; /* the factor for display: 100 for a share, whose unit is "%" */
	unsigned int level; /* its depth in the top-down tree, or 0 */
	unsigned int modes; /* the modes that its inputs must have; 0 if they need only agree */
	bool is_amount; /* it is not a ratio, and grows with the work that was measured */
	bool assumes_idle_sibling;

	struct expr expr;
	int root; /* the node of .expr that gives the value */
	struct event_list inputs;
	struct rawpmu_error missing; /* why it has no value on this CPU; .code is 0 if it has */
};

/*
 * Compiles a formula for the catalog's CPU. An input that the CPU lacks is not a failure, but sets
 * metric->missing. The caller frees the metric even after a failure.
 */
int metric_compile(struct catalog *catalog, const struct table_metric *source, unsigned int modes,
		   struct metric *metric, struct rawpmu_error *error);
void metric_free(struct metric *metric);

#endif
