/* SPDX-License-Identifier: MIT */
/* Counts uncore events with perf. Each is the sum of a counter in every PMU of its kind. */
#ifndef CLI_COMMANDS_STAT_UNCORE_H
#define CLI_COMMANDS_STAT_UNCORE_H

#include "commands/stat/job.h"

/* Finds the counters that serve the targets' CPUs, and the target in whose tally each goes. */
void add_uncore_counters(struct stat_job *job);
/* Says at once if counting will interrupt an isolated CPU. */
void warn_of_interrupts(struct stat_job *job);

/* These do for the uncore what the functions of perf.h do for one target. */
void open_uncore_counters(struct stat_job *job);
void switch_uncore_counters(const struct stat_job *job, bool on);
void read_uncore_counters(const struct stat_job *job);
void close_uncore_counters(struct stat_job *job);

#endif
