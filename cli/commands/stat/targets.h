/* SPDX-License-Identifier: MIT */
/* The CPUs and threads that are counted, each by the module, by perf or by both. */
#ifndef CLI_COMMANDS_STAT_TARGETS_H
#define CLI_COMMANDS_STAT_TARGETS_H

#include "commands/stat/perf.h"
#include "os/host.h"

/* Makes the targets of the request, and claims the CPUs that it can. */
void add_targets(struct stat_job *job, const struct host *host);
void free_targets(struct stat_job *job);

/*
 * Starts counting @round, which may be EVERY_ROUND, for one execution of the command. @child is the
 * command that waits to start, or 0. If the request has a delay, counting stays off.
 */
void start_targets(struct stat_job *job, pid_t child, int round);
/* Turns counting on if it is off, or off if it is on; @on says which. */
void switch_targets(struct stat_job *job, bool on);
/* These two do what struct schedule_ops asks of read() and rotate(). */
double read_targets(struct stat_job *job);
double rotate_targets(struct stat_job *job);
void stop_targets(struct stat_job *job);

#endif
