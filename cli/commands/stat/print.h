/* SPDX-License-Identifier: MIT */
/* The report for people, and the one of -x, whose fields are in perf's order. */
#ifndef CLI_COMMANDS_STAT_PRINT_H
#define CLI_COMMANDS_STAT_PRINT_H

#include "analysis/count/totals.h"
#include "commands/stat/job.h"

void print_stat_totals(const struct stat_job *job, const struct run_totals *totals);
/* With -x the notes go to stderr, so that a file of fields holds nothing else. */
void print_stat_notes(const struct stat_job *job);

#endif
