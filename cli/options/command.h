/* SPDX-License-Identifier: MIT */
/* A command of rawpmu. Its parser, --help, man page and completion all come from this. */
#ifndef CLI_OPTIONS_COMMAND_H
#define CLI_OPTIONS_COMMAND_H

#include "common/support/base.h"

/* A row of a command's table of options. The macros in options.h make them. */
struct command_option {
	char letter; /* The short form, or 0. */
	const char *name; /* The long form, without its dashes. */
	const char *value_name; /* NULL if the option takes no value. */
	const char *help; /* NULL if another row's help covers this option. It may hold '\n'. */
	const char *words; /* In place of a name: plain arguments that the help lists here. */
	const char *completes; /* The names that the shell offers as values: events or metrics. */

	/* Stores the option's value, which is NULL if it takes none. Exits if the value is bad. */
	void (*take)(const struct command_option *option, const char *value);
	union {
		bool *flag;
		const char **text;
		char **list;
		double *seconds;
		unsigned int choice;
		void (*function)(const char *value);
		struct {
			void *address;
			size_t size;
			uint64_t least, most;
		} number;
	} to;
};

/* No text here ends in a line break. */
struct command {
	const char *name;
	const char *summary; /* One line, for the list of commands. */
	const char *usage; /* A line for each form. A line that continues a form is indented. */
	const char *description;
	const struct command_option *options; /* Ends with OPT_END. --help is implied. */
	const char *epilogue; /* Follows the options in the help. It may be NULL. */
	int help_column; /* Where the options' help starts; 0 for two past the widest option. */
	bool runs_program; /* Options end at the first plain argument, which names a program. */

	/* If set, it reads the words after the name in place of the usual parser. */
	char **(*parse)(const struct command *command, char **words);
	/* Called once the options are stored, with the other arguments, which end with NULL. */
	int (*run)(char **arguments);
};

/* Such a value is named as "[=LEVEL]". Only a command with its own parser can have one. */
static inline bool value_is_optional(const struct command_option *option)
{
	return option->value_name && *option->value_name == '[';
}

#define for_each_option(option, command)                               \
	for (const struct command_option *option = (command)->options; \
	     (option)->name || (option)->words; (option)++)

#endif
