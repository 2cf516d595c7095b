/* SPDX-License-Identifier: MIT */
/* The rows of a table of options, and the parser that follows the table. */
#ifndef CLI_OPTIONS_OPTIONS_H
#define CLI_OPTIONS_OPTIONS_H

#include "common/support/suggest.h"
#include "options/command.h"

/*
 * A row gives the short form or 0, the long form, the value's name, where the value goes, and the
 * help. The variables are static, and their initial values are the defaults.
 */
/* clang-format off */
#define OPT_ROW(letter_, name_, value_name_, help_, ...) \
	{ .letter = (letter_), .name = (name_), .value_name = (value_name_), .help = (help_), \
	  __VA_ARGS__ }

/* Sets a bool. */
#define OPT_FLAG(letter, name, address, help) \
	OPT_ROW(letter, name, NULL, help, .take = take_flag, .to.flag = (address))
/* Points a const char * at the value. */
#define OPT_TEXT(letter, name, value_name, address, help) \
	OPT_ROW(letter, name, value_name, help, .take = take_string, .to.text = (address))
/* Stores a whole number from @least to @most, in an integer of 32 or 64 bits. */
#define OPT_NUMBER(letter, name, value_name, address, least, most, help) \
	OPT_ROW(letter, name, value_name, help, .take = take_number, \
		.to.number = { address, INTEGER_SIZE(*(address)), least, most })
/* Stores a time such as 2, 0.5s or 200ms, in a double. */
#define OPT_SECONDS(letter, name, address, help) \
	OPT_ROW(letter, name, "TIME", help, .take = take_seconds, .to.seconds = (address))
/* Calls void function(const char *value). With no @value_name, the option takes no value. */
#define OPT_CALL(letter, name, value_name, function_, help) \
	OPT_ROW(letter, name, value_name, help, .take = take_by_call, .to.function = (function_))
/* Lists plain arguments among the options in the help. The command reads them itself. */
#define OPT_WORDS(words_, help_) { .words = (words_), .help = (help_) }
#define OPT_END { 0 }

/* Options that are spelt the same in several commands. -e and -M add to an allocated char *. */
#define OPT_EVENTS(address, help) \
	OPT_ROW('e', "event", "LIST", help, .take = take_list, .to.list = (address), \
		.completes = "events")
#define OPT_METRICS(address, help) \
	OPT_ROW('M', "metrics", "LIST", help, .take = take_list, .to.list = (address), \
		.completes = "metrics")
#define OPT_PID(address, help) OPT_NUMBER('p', "pid", "PID", address, 1, INT32_MAX, help)
#define OPT_CPU(address, help) OPT_NUMBER(0, "cpu", "N", address, 0, MAX_CPUS - 1, help)
#define OPT_REGION(address) OPT_TEXT(0, "region", "NAME", address, "only this region")
#define OPT_CLEAN(address) OPT_FLAG(0, "clean", address, "leave out the disturbed passes")
#define OPT_JSON(address) OPT_FLAG(0, "json", address, "print JSON")

/* Any other type is a compile error. */
#define INTEGER_SIZE(variable) \
	_Generic(variable, int32_t: 4, uint32_t: 4, int64_t: 8, uint64_t: 8)
/* clang-format on */

/* Only the rows above use these. */
void take_flag(const struct command_option *option, const char *value);
void take_string(const struct command_option *option, const char *value);
void take_list(const struct command_option *option, const char *value);
void take_number(const struct command_option *option, const char *value);
void take_seconds(const struct command_option *option, const char *value);
void take_by_call(const struct command_option *option, const char *value);

/* Stores every option, and returns the other arguments. Exits after --help or a bad option. */
char **parse_command_line(const struct command *command, int argc, char **argv);
/* Exits, naming the best of the @suggestions for a long option. */
void refuse_unknown_option(const struct suggestions *suggestions) __attribute__((noreturn));
/* Adds a space and @word, quoted if a shell needs that. */
void add_shell_word(struct buffer *line, const char *word);
/* Exits if any argument is left. */
void refuse_arguments(char **arguments);

/* For an OPT_CALL function: the number in @text. Exits, naming @flag, unless it is in range. */
uint64_t number_option(const char *flag, const char *text, uint64_t least, uint64_t most);
/* The same for the time of a pass, in nanoseconds. */
int64_t threshold_option(const char *flag, const char *text);
/* Adds @more to an allocated list of events or metrics, which may be NULL. */
void add_to_list(char **list, const char *more);
/* Adds the top-down metrics of @level to a list of metrics, unless @level is 0. */
void add_topdown(char **metrics, int level);

#endif
