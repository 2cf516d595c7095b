/* SPDX-License-Identifier: MIT */
/* Refuses what only perf does, and says how to ask perf for it. */
#ifndef CLI_COMMANDS_STAT_REFER_H
#define CLI_COMMANDS_STAT_REFER_H

#include "commands/stat/parse.h"

/* Words @line as a command for perf, in case it has to be refused. */
void remember_command_line(const struct typed_line *line);
/* Exits with status 2. The reason is followed by that command. */
void refer_to_perf(const char *format, ...) PRINTF(1) __attribute__((noreturn));

#endif
