/* SPDX-License-Identifier: MIT */
/* The report for people, and the notes and raw counts that go with any report. */
#ifndef CLI_COMMANDS_STAT_PRINT_H
#define CLI_COMMANDS_STAT_PRINT_H

#include "analysis/count/totals.h"
#include "commands/stat/job.h"

/* @run_seconds has the time of each run, or is NULL if those are not to be listed. */
void print_stat_table(const struct stat_job *job, const struct run_totals *totals,
		      const double *run_seconds);
/* Each counter's count, and the nanoseconds for which it was wanted and was counting. */
void print_raw_counts(const struct stat_job *job);
/* With -x or -j the notes go to stderr, so that a file of rows holds nothing else. */
void print_stat_notes(const struct stat_job *job);

#endif
