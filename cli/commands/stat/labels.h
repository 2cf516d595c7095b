/* SPDX-License-Identifier: MIT */
/* What every form of the report shows, and by which names. */
#ifndef CLI_COMMANDS_STAT_LABELS_H
#define CLI_COMMANDS_STAT_LABELS_H

#include "analysis/count/totals.h"
#include "commands/stat/job.h"
#include "view/text.h"

/* A coverage from this up rounds to 100.00%. */
#define SHOWN_AS_WHOLE 0.99995

/* Whatever counted the hardware events. */
const char *backend_label(const struct stat_job *job);
/* What an event's name means with no suffix. */
const char *plain_modes_label(const struct stat_request *request);
/* Adds the event's name as perf shows it. */
void add_event_label(struct buffer *label, const struct stat_job *job, const struct core_kind *kind,
		     const struct event *event);
/* What stands in place of the value of a figure that has no runs. */
const char *missing_value_label(const struct figure *figure);
/* The mean in the event's unit, as the request's form of report has it. */
struct cell value_cell(const struct stat_request *request, const struct event *event,
		       const struct figure *figure);

/* Whether the group's event at @index gets a line. */
bool count_is_shown(const struct stat_job *job, const struct source_group *group, size_t index);
/* The metrics that were asked for, or else those that the events allow. */
const struct metric_list *shown_metrics(const struct core_kind *kind);
/* The spaces before a metric's name, which show its depth in the top-down tree. */
int metric_indent(const struct metric *metric);

#endif
