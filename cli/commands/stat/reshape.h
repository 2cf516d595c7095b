/* SPDX-License-Identifier: MIT */
/* Turns the events as they were typed into the rows that perf would count for them. */
#ifndef CLI_COMMANDS_STAT_RESHAPE_H
#define CLI_COMMANDS_STAT_RESHAPE_H

#include "commands/stat/job.h"

/*
 * Drops the events of other core types, breaks up the weak groups that do not fit, and gives a row
 * to each tracepoint of a wildcard and, with -A, to each uncore PMU. The list may then be longer
 * than EVENTS_MAX, so this comes last.
 */
void reshape_events(struct core_kind *kind, const struct stat_request *request);

#endif
