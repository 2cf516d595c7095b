/* SPDX-License-Identifier: MIT */
/* The report on two commands, side by side. */
#ifndef CLI_COMMANDS_STAT_COMPARE_H
#define CLI_COMMANDS_STAT_COMPARE_H

#include "analysis/count/totals.h"
#include "commands/stat/job.h"

/* Prints a table, or JSON if that was asked for. */
void print_stat_comparison(const struct stat_job *job, const struct run_totals sides[2]);

#endif
