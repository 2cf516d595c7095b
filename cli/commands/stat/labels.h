/* SPDX-License-Identifier: MIT */
/* What every form of the report shows, and by which names. */
#ifndef CLI_COMMANDS_STAT_LABELS_H
#define CLI_COMMANDS_STAT_LABELS_H

#include "analysis/count/figure.h"
#include "commands/stat/job.h"

/* A coverage from this up rounds to 100.00%. */
#define SHOWN_AS_WHOLE 0.99995

/* Whatever counted the hardware events. */
const char *backend_label(const struct stat_job *job);
/* Adds the event's name as perf shows it, where no suffix means user and kernel mode. */
void add_event_label(struct buffer *label, const struct stat_job *job, const struct core_kind *kind,
		     const struct event *event);
/* What stands in place of the value of a figure that has no runs. */
const char *missing_value_label(const struct figure *figure);

/* A thread's software events are shown only under the first kind, which counted them. */
bool event_is_shown(const struct stat_job *job, const struct core_kind *kind, size_t index);
/* The metrics that were asked for, or else those that the events allow. */
const struct metric_list *shown_metrics(const struct core_kind *kind);
/* The spaces before a metric's name, which show its depth in the top-down tree. */
int metric_indent(const struct metric *metric);

#endif
