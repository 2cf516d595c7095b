// SPDX-License-Identifier: MIT
#include "options/help.h"
#include "os/memory.h"

enum { MARGIN = 2, LETTER_WIDTH = sizeof("-p, ") - 1, GAP = 2 };

char *option_term(const struct command_option *option)
{
	struct buffer term = { 0 };

	if (option->letter)
		buffer_add(&term, "-%c, ", option->letter);
	if (option->name)
		buffer_add(&term, "--%s", option->name);
	else
		buffer_add(&term, "%s", option->words);
	if (option->value_name)
		buffer_add(&term, " %s", option->value_name);
	return take_text(&term);
}

/* Long forms line up, whether or not a short form comes before them. */
static char *indented_term(const struct command_option *option)
{
	char *term = option_term(option);
	char *indented =
		format_text("%*s%s", MARGIN + (option->letter ? 0 : LETTER_WIDTH), "", term);

	free(term);
	return indented;
}

static int help_column(const struct command *command)
{
	int widest = 0;

	if (command->help_column)
		return command->help_column;
	for_each_option(option, command) {
		char *term = indented_term(option);

		if (option->help)
			widest = MAX(widest, (int)strlen(term));
		free(term);
	}
	return widest + GAP;
}

/* Prints @lead in a column of its own, and every line of @text to the right of that. */
static void print_beside(FILE *out, const char *lead, int column, const char *text)
{
	do {
		int length = (int)strcspn(text, "\n");

		fprintf(out, "%-*s%.*s\n", column, lead, length, text);
		lead = "";
		text += length;
	} while (*text++);
}

void print_help(FILE *out, const struct command *command)
{
	int column = help_column(command);

	print_beside(out, "Usage:", sizeof("Usage: ") - 1, command->usage);
	fprintf(out, "\n%s\n\n", command->description);
	for_each_option(option, command) {
		char *term = indented_term(option);

		if (option->help)
			print_beside(out, term, column, option->help);
		free(term);
	}
	if (command->epilogue)
		fprintf(out, "\n%s\n", command->epilogue);
}
