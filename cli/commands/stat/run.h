/* SPDX-License-Identifier: MIT */
/* Runs commands under the counters, and reports on them. Both functions return stat's status. */
#ifndef CLI_COMMANDS_STAT_RUN_H
#define CLI_COMMANDS_STAT_RUN_H

#include "commands/stat/gate.h"

/* With an empty @command, it counts until the tasks end or stat is told to stop. */
int count_command(struct gate *gate, char **command);
/* Runs two command lines in turn. */
int compare_commands(struct gate *gate, char *lines[2]);

#endif
