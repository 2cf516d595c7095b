/* SPDX-License-Identifier: MIT */
/* What perf's users type out of habit: it works, or they are told which command does the job. */
#ifndef CLI_OPTIONS_PERF_HABITS_H
#define CLI_OPTIONS_PERF_HABITS_H

#include "options/command.h"

/* Exits with advice if @name is a subcommand that perf has and rawpmu lacks. */
void refuse_perf_command(const char *name);
/*
 * Looks at the options that @command lacks. It removes those that would change nothing, and exits
 * with advice at those whose job another command does. Returns the new @argc.
 */
int follow_perf_habits(const struct command *command, int argc, char **argv);

#endif
