/* SPDX-License-Identifier: MIT */
/*
 * The system events that have a syntax of their own. Each function fills in @found, or returns
 * NOT_THIS_KIND. @text has no modifiers, and the caller frees the parts even after a failure.
 */
#ifndef ANALYSIS_SYSTEM_KERNEL_EVENTS_H
#define ANALYSIS_SYSTEM_KERNEL_EVENTS_H

#include "analysis/system/pmu_events.h"

enum { TRACEPOINTS_MAX = 8192 };

/* Returns the name of the time at @index, such as duration_time, or NULL past the last. */
const char *time_event_name(size_t index, const char **description);
int parse_time_event(const char *text, struct system_event *found);
/* A cache event that has no generic encoding of ours, such as node-loads. */
int parse_cache_event(const struct catalog *catalog, const char *text, struct system_event *found,
		      struct rawpmu_error *error);
/* mem:ADDRESS[/LENGTH][:rwx] */
int parse_breakpoint(const char *text, struct system_event *found, struct rawpmu_error *error);
/* SUBSYSTEM:NAME, where each may have wildcards. */
int parse_tracepoints(const char *text, struct system_event *found, struct rawpmu_error *error);

#endif
