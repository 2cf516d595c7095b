// SPDX-License-Identifier: MIT
#include "os/cli.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void __attribute__((noreturn)) refuse_option(const char *typed, const struct option *options)
{
	char name[64], hint[160] = "";
	struct suggestions suggestions = { .typed = name };

	if (optopt && optopt < OPTION_JSON && strncmp(typed, "--", 2) != 0)
		die(STATUS_USAGE, "unknown option -%c; see --help", optopt);
	copy_text(name, sizeof(name), typed + strspn(typed, "-"));
	name[strcspn(name, "=")] = 0;
	if (optopt)
		die(STATUS_USAGE, "--%s takes no value", name);
	for (; options->name; options++)
		suggest(&suggestions, options->name);
	if (suggestions.best[0])
		append(hint, sizeof(hint), "did you mean --%s? ", suggestions.best[0]);
	die(STATUS_USAGE, "unknown option --%s; %ssee --help", name, hint);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	bool in_order = *letters == '+';
	char all_letters[64];
	int option;

	snprintf(all_letters, sizeof(all_letters), "%s:h%s", in_order ? "+" : "",
		 letters + in_order);
	option = getopt_long(argc, argv, all_letters, options, NULL);
	if (option == ':')
		die(STATUS_USAGE, "%s needs a value; see --help", argv[optind - 1]);
	if (option == '?')
		refuse_option(argv[optind - 1], options);
	if (option == 'h') {
		fputs(current_command->help, stdout);
		exit(STATUS_DONE);
	}
	return option;
}

uint64_t number_option(const char *name, const char *text, uint64_t least, uint64_t most)
{
	char copy[64];
	uint64_t value;

	if (!copy_text(copy, sizeof(copy), text) || !parse_unsigned(trim(copy), 0, &value) ||
	    value < least || value > most)
		die(STATUS_USAGE,
		    "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
		    least, most, text);
	return value;
}

double seconds_option(const char *name, const char *text)
{
	const char *unit;
	double seconds = parse_double(text, &unit);

	if (unit == text || (*unit && !is_listed("s,ms", ',', unit)) ||
	    !(seconds > 0 && seconds < 1e9))
		die(STATUS_USAGE, "%s takes a time such as 2, 0.5s or 200ms, not '%s'", name, text);
	return same_name(unit, "ms") ? seconds / 1000 : seconds;
}

const char *take_argument(int argc, char **argv, const char *what)
{
	if (optind == argc)
		die(STATUS_USAGE, "%s is missing; see --help", what);
	return argv[optind++];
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

void refuse_extra_arguments(int argc, char **argv)
{
	if (optind < argc)
		die(STATUS_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
}
