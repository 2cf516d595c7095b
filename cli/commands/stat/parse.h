/* SPDX-License-Identifier: MIT */
/* Reads a command line by perf's rules, which allow more than getopt_long() does. */
#ifndef CLI_COMMANDS_STAT_PARSE_H
#define CLI_COMMANDS_STAT_PARSE_H

#include "options/command.h"

struct typed_option {
	const struct command_option *option;
	const char *value; /* or NULL */
};

struct typed_line {
	struct typed_option *options; /* in order, without those that a negation has undone */
	size_t count;
	char **arguments;
	bool has_subcommand; /* The first argument is perf's record or report. */
};

/*
 * Sorts @words, which follow the command's name, by the options of @command and by @unlisted, which
 * are not in its help. It stores none of them. Exits after --help or a bad option.
 */
struct typed_line parse_as_perf(const struct command *command,
				const struct command_option *unlisted, char **words);
/* Whether perf has no option of this name. */
bool is_only_ours(const struct command_option *option);

#endif
