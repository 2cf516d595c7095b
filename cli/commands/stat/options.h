/* SPDX-License-Identifier: MIT */
/* stat's options: all of perf stat's, and four of its own. */
#ifndef CLI_COMMANDS_STAT_OPTIONS_H
#define CLI_COMMANDS_STAT_OPTIONS_H

#include "commands/stat/request.h"
#include "options/command.h"

extern const struct command_option stat_options[];
/* What the options have asked for. */
extern struct stat_request stat_request;

/* Stores the options among @words, and returns the other arguments. Exits on a bad one. */
char **read_stat_options(const struct command *command, char **words);

#endif
