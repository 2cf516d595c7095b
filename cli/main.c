// SPDX-License-Identifier: MIT
#include "os/cli.h"
#include "common/support/text.h"

#include <string.h>

static const struct command *const commands[] = {
	&doctor_command,  &selftest_command, &list_command,   &plan_command,	&stat_command,
	&bench_command,	  &record_command,   &top_command,    &ctl_command,	&report_command,
	&explain_command, &diff_command,     &export_command, &profile_command,
};

const struct command *current_command;

static void print_usage(FILE *out)
{
	fputs("Usage: rawpmu COMMAND [OPTION...]\n\n"
	      "Hardware counters for code paths of nanoseconds to microseconds.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nEvery command has --help. Exit status: 0 done; 1 a check failed or a regression "
	      "was\n"
	      "found; 2 bad usage or input; 3 could not measure; 4 inconclusive.\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	struct suggestions suggestions = { .typed = name };
	char hint[128] = "";

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i]->name))
			return commands[i];
		suggest(&suggestions, commands[i]->name);
	}
	if (!append_suggestions(&suggestions, hint, sizeof(hint)))
		append(hint, sizeof(hint), "; see `rawpmu --help`");
	die(STATUS_USAGE, "unknown command '%s'%s", name, hint);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	if (is_listed("--version,version", ',', argv[1])) {
		printf("rawpmu %s\n", rawpmu_version());
		return STATUS_DONE;
	}
	if (is_listed("--help,-h,help", ',', argv[1])) {
		if (argc > 2)
			fputs(find_command(argv[2])->help, stdout);
		else
			print_usage(stdout);
		return STATUS_DONE;
	}
	current_command = find_command(argv[1]);
	return current_command->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	forgo_huge_pages();
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die(STATUS_UNMEASURED, "cannot write the output: %s", errno_text(errno));
	return status;
}
