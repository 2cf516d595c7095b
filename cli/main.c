// SPDX-License-Identifier: MIT
/* Nothing here calls setlocale(), so the output is the same under every locale. */
#include "command_table.h"
#include "common/support/suggest.h"
#include "common/support/text.h"
#include "options/help.h"
#include "options/options.h"
#include "options/perf_habits.h"
#include "os/huge_pages.h"
#include "os/messages.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void print_usage(FILE *out)
{
	fprintf(out, "Usage: %s\n\n%s\n\n", overview.usage, overview.description);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fprintf(out, "\n%s\n", overview.epilogue);
}

static const struct command *find_command(const char *name)
{
	struct suggestions suggestions = { .typed = name };
	SCOPED_BUFFER(hint);

	for (size_t i = 0; commands[i]; i++) {
		if (!strcmp(name, commands[i]->name))
			return commands[i];
		suggest(&suggestions, commands[i]->name);
	}
	refuse_perf_command(name);
	if (!buffer_add_suggestions(&hint, &suggestions))
		buffer_add(&hint, "; see `rawpmu --help`");
	die(STATUS_USAGE, "unknown command '%s'%s", name, buffer_text(&hint));
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;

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
			print_help(stdout, find_command(argv[2]));
		else
			print_usage(stdout);
		return STATUS_DONE;
	}
	command = find_command(argv[1]);
	set_command_name(command->name);
	argc = follow_perf_habits(command, argc - 1, argv + 1);
	return command->run(parse_command_line(command, argc, argv + 1));
}

/*
 * A capture must not get the number of a closed stream, and with it the messages. Writing to the
 * stand-in still fails, and a command that is started finds the stream closed as it was.
 */
static void hold_closed_streams(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int main(int argc, char **argv)
{
	int status;

	hold_closed_streams();
	forgo_huge_pages();
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die(STATUS_UNMEASURED, "cannot write the output: %s", errno_text(errno));
	return status;
}
