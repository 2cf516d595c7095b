/* SPDX-License-Identifier: MIT */
/* The reports that are shaped as perf's: the fields of -x, and the lines of JSON of -j. */
#ifndef CLI_COMMANDS_STAT_ROWS_H
#define CLI_COMMANDS_STAT_ROWS_H

#include "analysis/count/totals.h"
#include "commands/stat/job.h"

void print_stat_rows(const struct stat_job *job, const struct run_totals *totals);

#endif
