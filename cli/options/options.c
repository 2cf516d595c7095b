// SPDX-License-Identifier: MIT
#include "options/options.h"
#include "common/support/time_unit.h"
#include "options/help.h"
#include "os/memory.h"
#include "os/messages.h"

#include <getopt.h>
#include <inttypes.h>

/* What getopt_long() returns for a row with no short form is this plus the row's index. */
enum { FIRST_LONG_ONLY = 256 };

uint64_t number_option(const char *flag, const char *text, uint64_t least, uint64_t most)
{
	char *copy = format_text("%s", text);
	uint64_t value;

	if (!parse_unsigned(trim(copy), 0, &value) || value < least || value > most)
		die(STATUS_USAGE,
		    "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", flag,
		    least, most, text);
	free(copy);
	return value;
}

static double seconds_option(const char *flag, const char *text)
{
	double ns;

	if (!parse_duration(text + (*text == '+'), 1e9, &ns) || !ns)
		die(STATUS_USAGE, "%s takes a time such as 2, 0.5s, 200ms or 8h, not '%s'", flag,
		    text);
	return ns / 1e9;
}

int64_t threshold_option(const char *flag, const char *text)
{
	double ns;

	if (!parse_duration(text, 0, &ns) || ns < 1 || ns > 3600e9)
		die(STATUS_USAGE,
		    "%s takes a time from 1ns to 1h with its unit, such as 2.5us, not '%s'", flag,
		    text);
	return (int64_t)(ns + 0.5);
}

void add_to_list(char **list, const char *more)
{
	char *joined = format_text("%s%s%s", *list ? *list : "", *list ? " " : "", more);

	free(*list);
	*list = joined;
}

void add_topdown(char **metrics, int level)
{
	if (level)
		add_to_list(metrics, level == 1 ? "topdown" : level == 2 ? "topdown2" : "topdown3");
}

/* How a message names the option. The caller frees it. */
static char *shortest_form(const struct command_option *option)
{
	return option->letter ? format_text("-%c", option->letter) :
				format_text("--%s", option->name);
}

void take_flag(const struct command_option *option, const char *value)
{
	(void)value;
	*option->to.flag = true;
}

void take_string(const struct command_option *option, const char *value)
{
	*option->to.text = value;
}

void take_list(const struct command_option *option, const char *value)
{
	add_to_list(option->to.list, value);
}

void take_number(const struct command_option *option, const char *value)
{
	char *flag = shortest_form(option);
	uint64_t number =
		number_option(flag, value, option->to.number.least, option->to.number.most);

	if (option->to.number.size == sizeof(uint32_t))
		*(uint32_t *)option->to.number.address = number;
	else
		*(uint64_t *)option->to.number.address = number;
	free(flag);
}

void take_seconds(const struct command_option *option, const char *value)
{
	char *flag = shortest_form(option);

	*option->to.seconds = seconds_option(flag, value);
	free(flag);
}

void take_by_call(const struct command_option *option, const char *value)
{
	option->to.function(value);
}

static int key_of(const struct command *command, const struct command_option *option)
{
	return option->letter ?: FIRST_LONG_ONLY + (int)(option - command->options);
}

/* The short forms, as getopt_long() wants them. The caller frees the result. */
static char *short_options(const struct command *command)
{
	struct buffer letters = { 0 };

	buffer_add(&letters, "%s:h", command->runs_program ? "+" : "");
	for_each_option(option, command)
		if (option->letter)
			buffer_add(&letters, "%c%s", option->letter, option->value_name ? ":" : "");
	return take_text(&letters);
}

/* The long forms, as getopt_long() wants them. The caller frees the result. */
static struct option *long_options(const struct command *command)
{
	struct option *options = NULL;
	size_t count = 0;

	push(options, count, ((struct option){ "help", no_argument, NULL, 'h' }));
	for_each_option(option, command) {
		struct option row = { option->name,
				      option->value_name ? required_argument : no_argument, NULL,
				      key_of(command, option) };

		if (option->name)
			push(options, count, row);
	}
	push(options, count, (struct option){ 0 });
	return options;
}

void refuse_unknown_option(const struct suggestions *suggestions)
{
	if (suggestions->best[0])
		die(STATUS_USAGE, "unknown option --%s; did you mean --%s? see --help",
		    suggestions->typed, suggestions->best[0]);
	die(STATUS_USAGE, "unknown option --%s; see --help", suggestions->typed);
}

static void __attribute__((noreturn)) refuse_option(const char *typed, const struct option *options)
{
	const char *bare = typed + strspn(typed, "-");
	char *name = format_text("%.*s", (int)strcspn(bare, "="), bare);
	struct suggestions suggestions = { .typed = name };

	if (optopt && optopt < FIRST_LONG_ONLY && !has_prefix(typed, "--"))
		die(STATUS_USAGE, "unknown option -%c; see --help", optopt);
	if (optopt)
		die(STATUS_USAGE, "--%s takes no value", name);
	for (; options->name; options++)
		suggest(&suggestions, options->name);
	refuse_unknown_option(&suggestions);
}

static char **parse_with_getopt(const struct command *command, int argc, char **argv)
{
	struct option *options = long_options(command);
	char *letters = short_options(command);
	int key;

	while ((key = getopt_long(argc, argv, letters, options, NULL)) != -1 && key != 'h') {
		if (key == ':')
			die(STATUS_USAGE, "%s needs a value; see --help", argv[optind - 1]);
		if (key == '?')
			refuse_option(argv[optind - 1], options);
		for_each_option(option, command)
			if (key == key_of(command, option))
				option->take(option, optarg);
	}
	free(letters);
	free(options);
	if (key == 'h') {
		print_help(stdout, command);
		exit(STATUS_DONE);
	}
	return argv + optind;
}

char **parse_command_line(const struct command *command, int argc, char **argv)
{
	return command->parse ? command->parse(command, argv + 1) :
				parse_with_getopt(command, argc, argv);
}

/* A message holds no control character, so those take the $'...' form. */
void add_shell_word(struct buffer *line, const char *word)
{
	SCOPED_TEXT(printable, make_printable(format_text("%s", word)));
	bool escapes = strcmp(printable, word) != 0, plain = *word;

	for (const char *at = word; *at; at++)
		plain &= is_word_character(*at) || strchr("-+=.,:/@%", *at);
	buffer_add(line, " %s", plain ? "" : escapes ? "$'" : "'");
	for (const char *at = word; *at; at++) {
		if (escapes && (*at < ' ' || strchr("'\\\177", *at)))
			buffer_add(line, "\\%03o", (unsigned char)*at);
		else if (*at == '\'')
			buffer_add(line, "'\\''");
		else
			buffer_add(line, "%c", *at);
	}
	buffer_add(line, "%s", plain ? "" : "'");
}

void refuse_arguments(char **arguments)
{
	if (*arguments)
		die(STATUS_USAGE, "unexpected argument '%s'; see --help", *arguments);
}
