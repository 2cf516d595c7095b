// SPDX-License-Identifier: MIT
#include "commands/stat/parse.h"
#include "common/support/text.h"
#include "options/help.h"
#include "options/options.h"
#include "os/memory.h"
#include "os/messages.h"

/* Whatever abbreviated one of these in version 0.1 still does. */
static const char first_options[] =
	"event,metrics,detailed,topdown,td-level,pid,all-cpus,cpu,pin,no-aggr,per-core,per-socket,"
	"exact,repeat,compare,interval-print,field-separator,json,output,help";

static const struct command_option help_option = { .letter = 'h', .name = "help" };

/* An option under its own name, or under the name that undoes it. */
struct spelling {
	const struct command_option *option;
	char *name;
	bool undoes;
};

struct parser {
	const struct command *command;
	struct spelling *spellings;
	size_t count;
	char **next;
	struct typed_line line;
};

/* The sets of names among which a typed one is looked for, in this order. */
enum search { WHOLE, FIRST_OPTIONS, PERFS_OPTIONS, NEGATIONS, SEARCHES };

bool is_only_ours(const struct command_option *option)
{
	return is_listed("pin,exact,compare,json", ',', option->name);
}

static void add_spelling(struct parser *parser, const struct command_option *option,
			 const char *prefix, const char *name)
{
	struct spelling spelling = { option, format_text("%s%s", prefix, name),
				     *prefix || name != option->name };

	push(parser->spellings, parser->count, spelling);
}

static void add_spellings(struct parser *parser, const struct command_option *table)
{
	for (; table->name; table++) {
		add_spelling(parser, table, "", table->name);
		add_spelling(parser, table, "no-", table->name);
		if (has_prefix(table->name, "no-"))
			add_spelling(parser, table, "", table->name + strlen("no-"));
	}
}

static bool matches(const struct spelling *spelling, const char *typed, enum search search)
{
	if (strncmp(spelling->name, typed, strlen(typed)) != 0)
		return false;
	if (search == WHOLE)
		return !spelling->name[strlen(typed)];
	if (search == FIRST_OPTIONS)
		return !spelling->undoes && is_listed(first_options, ',', spelling->name);
	return !is_only_ours(spelling->option) && spelling->undoes == (search == NEGATIONS);
}

static const struct spelling *find_name(const struct parser *parser, const char *typed)
{
	struct suggestions suggestions = { .typed = typed };

	for (enum search search = WHOLE; search < SEARCHES; search++) {
		const struct spelling *found = NULL;
		SCOPED_BUFFER(names);
		int count = 0;

		for_each_item(spelling, parser->spellings, parser->count) {
			if (!matches(spelling, typed, search))
				continue;
			buffer_add(&names, " --%s", spelling->name);
			count++;
			if (!found || found->undoes)
				found = spelling;
		}
		if (count == 1 || (count && search == WHOLE))
			return found;
		if (count && search != FIRST_OPTIONS)
			die(STATUS_USAGE, "--%s could be any of%s", typed, buffer_text(&names));
	}
	for_each_item(spelling, parser->spellings, parser->count)
		suggest(&suggestions, spelling->name);
	refuse_unknown_option(&suggestions);
}

/* @value is what came in the option's own word, or NULL. */
static void add_option(struct parser *parser, const struct command_option *option,
		       const char *value)
{
	struct typed_option typed = { option, value };

	if (option == &help_option) {
		print_help(stdout, parser->command);
		exit(STATUS_DONE);
	}
	if (!value && option->value_name && !value_is_optional(option)) {
		if (!*parser->next)
			die(STATUS_USAGE, "%s needs a value; see --help", parser->next[-1]);
		typed.value = *parser->next++;
	}
	push(parser->line.options, parser->line.count, typed);
}

static void undo_option(struct typed_line *line, const struct command_option *option)
{
	size_t kept = 0;

	for (size_t i = 0; i < line->count; i++)
		if (line->options[i].option != option)
			line->options[kept++] = line->options[i];
	line->count = kept;
}

static void read_name(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	SCOPED_TEXT(name, format_text("%.*s", (int)strcspn(word, "="), word));
	const struct spelling *spelling = find_name(parser, name);

	if (equals && (spelling->undoes || !spelling->option->value_name))
		die(STATUS_USAGE, "--%s takes no value", spelling->name);
	if (spelling->undoes)
		undo_option(&parser->line, spelling->option);
	else
		add_option(parser, spelling->option, equals ? equals + 1 : NULL);
}

static const struct command_option *find_letter(const struct parser *parser, char letter)
{
	for_each_item(spelling, parser->spellings, parser->count)
		if (spelling->option->letter == letter)
			return spelling->option;
	die(STATUS_USAGE, "unknown option -%c; see --help", letter);
}

static void read_letters(struct parser *parser, const char *letters)
{
	while (*letters) {
		const struct command_option *option = find_letter(parser, *letters++);

		add_option(parser, option, option->value_name && *letters ? letters : NULL);
		if (option->value_name)
			return;
	}
}

static bool is_subcommand(const char *word)
{
	size_t length = word ? strlen(word) : 0;

	return length > 2 && (!strncmp("record", word, length) || !strncmp("report", word, length));
}

struct typed_line parse_as_perf(const struct command *command,
				const struct command_option *unlisted, char **words)
{
	struct parser parser = { .command = command, .next = words };
	bool ended = false;

	add_spelling(&parser, &help_option, "", help_option.name);
	add_spellings(&parser, command->options);
	add_spellings(&parser, unlisted);
	while (!ended && *parser.next && **parser.next == '-' && (*parser.next)[1]) {
		const char *word = *parser.next++;

		if (word[1] != '-')
			read_letters(&parser, word + 1);
		else if (word[2])
			read_name(&parser, word + 2);
		else
			ended = true;
	}
	for_each_item(spelling, parser.spellings, parser.count)
		free(spelling->name);
	free(parser.spellings);
	parser.line.arguments = parser.next;
	parser.line.has_subcommand = !ended && is_subcommand(*parser.next);
	return parser.line;
}
