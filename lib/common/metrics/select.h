/* SPDX-License-Identifier: MIT */
/* Chooses metrics, by what a user types after -M or by the events that were counted. */
#ifndef COMMON_METRICS_SELECT_H
#define COMMON_METRICS_SELECT_H

#include "common/metrics/metric.h"
#include "common/support/buffer.h"

enum { METRICS_MAX = 512 };

/* All zeros is an empty list. The caller frees it even after a failure. */
struct metric_list {
	struct metric *metrics;
	size_t count;
};

/* Adds the metrics and the groups of metrics that @text names, each with optional modes. */
int metric_list_parse(struct catalog *catalog, const char *text, struct metric_list *list,
		      struct rawpmu_error *error);
/* Adds the built-in metrics whose inputs are all among @events. */
int metric_list_implied(struct catalog *catalog, const struct event *events, size_t count,
			struct metric_list *list, struct rawpmu_error *error);
/* Adds to @events each input of the metrics that it does not hold yet. */
int metric_list_add_inputs(const struct metric_list *list, unsigned int default_modes,
			   struct event_list *events, struct rawpmu_error *error);
void metric_list_free(struct metric_list *list);

/* Compiles @text, which is a metric's name or a formula. */
int metric_from_text(struct catalog *catalog, const char *text, struct metric *metric,
		     struct rawpmu_error *error);
/* Adds a line to @notes if a metric's value rests on an assumption about this CPU. */
void add_metric_caveats(const struct metric_list *list, struct buffer *notes);

#endif
