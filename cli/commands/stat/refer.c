// SPDX-License-Identifier: MIT
#include "commands/stat/refer.h"
#include "options/options.h"
#include "os/memory.h"
#include "os/messages.h"

static struct buffer for_perf;

/* perf has neither -l nor -q, though it has their long forms. */
static void add_option(const struct command_option *option, const char *value)
{
	if (option->letter == 'o' && !strcmp(value, "-")) {
		buffer_add(&for_perf, " --log-fd 1");
		return;
	}
	if (option->letter && !strchr("lq", option->letter))
		buffer_add(&for_perf, " -%c", option->letter);
	else if (!value || !value_is_optional(option))
		buffer_add(&for_perf, " --%s", option->name);
	if (value && value_is_optional(option)) {
		SCOPED_TEXT(joined, format_text("--%s=%s", option->name, value));

		add_shell_word(&for_perf, joined);
	} else if (value) {
		add_shell_word(&for_perf, value);
	}
}

void remember_command_line(const struct typed_line *line)
{
	const char *pin = NULL;
	bool compare = false;

	buffer_add(&for_perf, "perf stat");
	for_each_item(typed, line->options, line->count) {
		const char *name = typed->option->name;

		if (!is_only_ours(typed->option))
			add_option(typed->option, typed->value);
		else if (!strcmp(name, "json"))
			buffer_add(&for_perf, " -j");
		else if (!strcmp(name, "pin"))
			pin = typed->value;
		else
			compare |= !strcmp(name, "compare");
	}
	if (pin) {
		buffer_add(&for_perf, " -C");
		add_shell_word(&for_perf, pin);
	}
	if (*line->arguments && !line->has_subcommand)
		buffer_add(&for_perf, " --");
	if (*line->arguments && !line->has_subcommand && pin) {
		buffer_add(&for_perf, " taskset -c");
		add_shell_word(&for_perf, pin);
	}
	/* perf compares nothing, so it is given the first of the two command lines. */
	if (compare && *line->arguments) {
		buffer_add(&for_perf, " sh -c");
		add_shell_word(&for_perf, *line->arguments);
		return;
	}
	for (char **word = line->arguments; *word; word++)
		add_shell_word(&for_perf, *word);
}

void refer_to_perf(const char *format, ...)
{
	SCOPED_BUFFER(reason);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&reason, format, arguments);
	va_end(arguments);
	die(STATUS_USAGE, "%s; use: %s", buffer_text(&reason), buffer_text(&for_perf));
}
