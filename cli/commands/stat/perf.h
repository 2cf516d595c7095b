/* SPDX-License-Identifier: MIT */
/* Counts with perf what the module does not: software events, tasks, and CPUs it cannot claim. */
#ifndef CLI_COMMANDS_STAT_PERF_H
#define CLI_COMMANDS_STAT_PERF_H

#include "commands/stat/job.h"

#define NOT_COUNTED_BY_KERNEL "the kernel does not count %s here, or not with those modifiers"

enum { EVERY_ROUND = -1 };

/* An event that needs a core's counter and that the module cannot count, or NULL. */
const struct event *event_that_needs_perf(const struct core_kind *kind);
/* Opens the events of @round, disabled. @child is the command that waits to start, or 0. */
void open_perf_events(struct stat_job *job, struct target *target, pid_t child, int round);
/* Whether it is the command's exec that turns the target's events on. */
bool starts_at_exec(const struct stat_job *job, const struct target *target);
/* Turns the open events on or off, in the children that have inherited them too. */
void switch_perf_events(const struct target *target, bool on);
/* Brings the tallies of the open events up to date. */
void read_perf_events(struct counting *counting, struct target *target);
void close_perf_events(struct target *target);

#endif
