// SPDX-License-Identifier: MIT
#include "options/perf_habits.h"
#include "common/support/text.h"
#include "os/messages.h"

#include <string.h>

#define SAMPLING_OPTIONS                                                                         \
	"all-cpus,branch-any,branch-filter,cgroup,clockid,compression-level,data,delay,filter,"  \
	"mmap-pages,no-inherit,per-thread,realtime,sample-cpu,stat,switch-events,switch-output," \
	"threads,tid,timestamp,uid,weight,all-user,all-kernel,off-cpu,kcore,overwrite,"          \
	"no-buildid,no-buildid-cache,buildid-all,period,raw-samples,snapshot,intr-regs,user-regs"

static const struct habit {
	const char *commands, *letters, *names;
	const char *advice; /* NULL if the option, which must have no value, is passed over */
} habits[] = {
	{ "profile", "q", "quiet,stdio,no-children,buildid-mmap,no-bpf-event", NULL },
	{ "profile", "abBCdDGIjkmNPrRsStTuWz", SAMPLING_OPTIONS,
	  "give it to `perf record`, and read the result with `rawpmu profile -i perf.data`" },
	{ "profile", "", "sort,children,dsos,comms,symbols,percent-limit,tui",
	  "`perf report` has it, and reads the perf.data that profile writes" },
	{ "record", "gFc", "call-graph,freq,count",
	  "record saves the passes of a program's regions. To take samples, use `rawpmu profile`" },
	{ "record", "abBCdDGIjkmNPRsStTuWz", SAMPLING_OPTIONS,
	  "record saves the passes of a program's regions. To take samples, use `rawpmu profile`, "
	  "or `perf record` and then `rawpmu profile -i perf.data`" },
	{ "report,explain,export", "i", "input",
	  "give a capture as a plain argument. For perf's samples, use `rawpmu profile -i FILE`" },
	{ "report", "gns", "stdio,tui,call-graph,children,no-children,sort,dsos,comms,symbols",
	  "report reads captures of passes. For perf's samples, use `rawpmu profile -i perf.data`" },
	{ "top", "acCeFgKtUz", "all-cpus,call-graph,count,cpu,event,freq,sort,stdio,tid",
	  "top watches the regions of programs. For their functions, use `rawpmu profile -p PID` "
	  "or `perf top`" },
};

void refuse_perf_command(const char *name)
{
	if (is_listed("annotate,archive,buildid-cache,buildid-list,evlist,inject,script", ',',
		      name))
		die(STATUS_USAGE,
		    "there is no command '%s': use `perf %s`, which reads the perf.data that `rawpmu "
		    "profile` writes",
		    name, name);
	if (is_listed("c2c,ftrace,iostat,kmem,kvm,kwork,lock,mem,probe,sched,timechart,trace", ',',
		      name))
		die(STATUS_USAGE, "there is no command '%s': use `perf %s`", name, name);
}

/* Finds a short form, or else the long form that @name is, or is the start of. */
static const struct command_option *find_option(const struct command *command, char letter,
						const char *name)
{
	const struct command_option *found = NULL;

	for_each_option(option, command) {
		if (letter ? option->letter == letter : option->name && !strcmp(option->name, name))
			return option;
		if (!letter && option->name && has_prefix(option->name, name))
			found = option;
	}
	return found;
}

/* Returns whether the option is to be passed over. */
static bool follow_habit(const struct command *command, char letter, const char *name)
{
	for (const struct habit *habit = habits; habit < habits + ARRAY_SIZE(habits); habit++) {
		if (!is_listed(habit->commands, ',', command->name) ||
		    !(letter ? strchr(habit->letters, letter) != NULL :
			       is_listed(habit->names, ',', name)))
			continue;
		if (habit->advice)
			die(STATUS_USAGE, "-%c%s is an option of perf's: %s", letter ?: '-', name,
			    habit->advice);
		return true;
	}
	return false;
}

/* Each of these two returns how many words the option takes up, or 0 if it is to be removed. */

static int follow_short_options(const struct command *command, char *word)
{
	for (char *at = word + 1; *at;) {
		const struct command_option *option = find_option(command, *at, "");

		if (option && option->value_name)
			return at[1] ? 1 : 2;
		if (!option && follow_habit(command, *at, ""))
			memmove(at, at + 1, strlen(at));
		else if (!option)
			return 1;
		else
			at++;
	}
	return word[1] != 0;
}

static bool is_unwinding_method(const char *text)
{
	char method[8];

	copy_text(method, MIN(sizeof(method), strcspn(text, ",") + 1), text);
	return is_listed("fp,dwarf,lbr", ',', method);
}

static int follow_long_option(const struct command *command, char **words)
{
	char name[64], *value = words[0] + strcspn(words[0], "=");
	const struct command_option *option;

	copy_text(name, MIN(sizeof(name), (size_t)(value - words[0]) - 1), words[0] + 2);
	/* Our --call-graph takes no value, and perf's does. */
	if (!strcmp(name, "call-graph") && find_option(command, 0, "unwind") &&
	    (*value || (words[1] && is_unwinding_method(words[1])))) {
		memmove(words[0] + strlen("--unwind"), value, strlen(value) + 1);
		memcpy(words[0], "--unwind", strlen("--unwind"));
		return follow_long_option(command, words);
	}
	option = find_option(command, 0, name);
	if (option)
		return option->value_name && !*value ? 2 : 1;
	return !follow_habit(command, 0, name);
}

int follow_perf_habits(const struct command *command, int argc, char **argv)
{
	for (int i = 1, words; i < argc && strcmp(argv[i], "--") != 0; i += words) {
		if (argv[i][0] != '-' || !argv[i][1])
			words = command->runs_program ? argc : 1;
		else if (argv[i][1] == '-')
			words = follow_long_option(command, argv + i);
		else
			words = follow_short_options(command, argv[i]);
		if (!words)
			memmove((void *)(argv + i), (void *)(argv + i + 1),
				(argc-- - i) * sizeof(*argv));
	}
	return argc;
}
