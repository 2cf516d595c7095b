// SPDX-License-Identifier: MIT
/*
 * Writes the man pages and the words for bash's completion, from the commands' tables of options.
 * It runs during the build, and is not installed.
 */
#include "command_table.h"
#include "options/help.h"
#include "os/memory.h"
#include "os/messages.h"
#include "os/output_file.h"

#include <ctype.h>

/* Escapes what roff would take for a request, or would typeset so that it cannot be pasted. */
static void write_roff(FILE *out, const char *before, const char *text, const char *after)
{
	static const char *const escapes[UINT8_MAX + 1] = {
		['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['\n'] = "\n\\&",
	};

	fputs(before, out);
	for (; *text; text++) {
		if (escapes[(uint8_t)*text])
			fputs(escapes[(uint8_t)*text], out);
		else
			fputc(*text, out);
	}
	fputs(after, out);
}

static void write_item(FILE *out, const char *term, const char *text)
{
	write_roff(out, ".TP\n\\fB", term, "\\fR\n");
	write_roff(out, "\\&", text, "\n");
}

static void write_options(FILE *out, const struct command *command)
{
	fputs(".SH OPTIONS\n", out);
	for_each_option(option, command) {
		char *term = option_term(option);

		if (option->help)
			write_item(out, term, option->help);
		free(term);
	}
}

static void write_commands(FILE *out)
{
	fputs(".SH COMMANDS\n", out);
	for (size_t i = 0; commands[i]; i++)
		write_item(out, commands[i]->name, commands[i]->summary);
}

static void write_page(const char *folder, const struct command *command)
{
	char *name = command->name ? format_text("rawpmu-%s", command->name) :
				     format_text("rawpmu");
	char *path = format_text("%s/%s.1", folder, name);
	struct output page = output_open(path);

	fputs(".TH ", page.out);
	for (const char *at = name; *at; at++)
		fputc(toupper((unsigned char)*at), page.out);
	fprintf(page.out, " 1 \"\" \"rawpmu %s\"\n.ad l\n.SH NAME\n%s", rawpmu_version(), name);
	write_roff(page.out, " \\- ", command->summary, "\n");
	write_roff(page.out, ".SH SYNOPSIS\n.nf\n", command->usage, "\n.fi\n");
	write_roff(page.out, ".SH DESCRIPTION\n\\&", command->description, "\n");
	if (command == &overview)
		write_commands(page.out);
	else
		write_options(page.out, command);
	if (command->epilogue)
		write_roff(page.out, ".PP\n\\&", command->epilogue, "\n");
	fputs(".SH SEE ALSO\n", page.out);
	if (command == &overview)
		fputs("\\fBrawpmu\\-\\fICOMMAND\\fR(1) for each command, \\fBrawpmu\\fR(3), "
		      "and the manual in share/doc/rawpmu\n",
		      page.out);
	else
		fputs("\\fBrawpmu\\fR(1)\n", page.out);
	output_close(&page);
	free(path);
	free(name);
}

/* Prints the two arrays that completion.bash reads. */
static void print_completion_tables(void)
{
	puts("declare -gA _rawpmu_flags=(");
	for (size_t i = 0; commands[i]; i++) {
		printf("\t[%s]='", commands[i]->name);
		for_each_option(option, commands[i])
			if (option->name)
				printf("--%s ", option->name);
		puts("--help'");
	}
	puts(")\ndeclare -gA _rawpmu_values=(");
	for (size_t i = 0; commands[i]; i++) {
		for_each_option(option, commands[i]) {
			if (!option->completes)
				continue;
			printf("\t['%s --%s']=%s\n", commands[i]->name, option->name,
			       option->completes);
			if (option->letter)
				printf("\t['%s -%c']=%s\n", commands[i]->name, option->letter,
				       option->completes);
		}
	}
	puts(")");
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "man")) {
		write_page(argv[2], &overview);
		for (size_t i = 0; commands[i]; i++)
			write_page(argv[2], commands[i]);
	} else if (argc == 2 && !strcmp(argv[1], "completion")) {
		print_completion_tables();
	} else {
		die(STATUS_USAGE, "usage: describe-commands (man FOLDER | completion)");
	}
	return fflush(stdout) || ferror(stdout) ? STATUS_FAILED : STATUS_DONE;
}
