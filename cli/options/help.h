/* SPDX-License-Identifier: MIT */
/* The text of --help. */
#ifndef CLI_OPTIONS_HELP_H
#define CLI_OPTIONS_HELP_H

#include "options/command.h"

#include <stdio.h>

void print_help(FILE *out, const struct command *command);
/* A row as the help names it, such as "-p, --pid PID". The caller frees it. */
char *option_term(const struct command_option *option);

#endif
