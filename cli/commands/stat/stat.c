// SPDX-License-Identifier: MIT
#include "commands/stat/events.h"
#include "commands/stat/print.h"
#include "commands/stat/run.h"
#include "commands/stat/targets.h"
#include "options/options.h"
#include "os/avoid_cpu.h"
#include "os/child.h"
#include "os/messages.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RUNS_TO_COMPARE = 5 };

static struct stat_request request = { .pin = ANY_CPU };

static void take_detail(const char *value)
{
	(void)value;
	request.detail++;
}

static void take_topdown(const char *value)
{
	(void)value;
	request.topdown_level = MAX(request.topdown_level, 1);
}

static void take_all_cpus(const char *value)
{
	(void)value;
	if (!request.of_cpus)
		request.cpus = online_cpus();
	request.of_cpus = true;
}

static void take_cpus(const char *value)
{
	if (!mask_parse(value, &request.cpus) ||
	    !CPU_COUNT_S(sizeof(request.cpus), request.cpus.sets))
		die(STATUS_USAGE, "-C takes a list of CPUs such as 2-3,6, not '%s'", value);
	request.of_cpus = true;
}

static void group_by_cpu(const char *value)
{
	(void)value;
	request.grouping = BY_CPU;
}

static void group_by_core(const char *value)
{
	(void)value;
	request.grouping = BY_CORE;
}

static void group_by_socket(const char *value)
{
	(void)value;
	request.grouping = BY_SOCKET;
}

static void take_interval(const char *value)
{
	request.interval_ms = number_option("-I", value, 1, INT32_MAX);
}

static void take_pid(const char *value)
{
	static pid_t pid;

	pid = (pid_t)number_option("-p", value, 1, INT32_MAX);
	request.tasks = &pid;
	request.task_count = 1;
}

static void take_separator(const char *value)
{
	request.separator = strcmp(value, "\\t") ? value : "\t";
}

static const struct command_option options[] = {
	OPT_EVENTS(&request.events,
		   "events; with no suffix, in user and kernel mode if that is allowed"),
	OPT_METRICS(&request.metrics, "metrics and groups"),
	OPT_CALL('d', "detailed", NULL, take_detail,
		 "add cache events; twice, instruction cache and TLB events too"),
	OPT_CALL(0, "topdown", NULL, take_topdown,
		 "top-down analysis; --td-level 1..3 sets its depth"),
	OPT_NUMBER(0, "td-level", "LEVEL", &request.topdown_level, 1, 3, NULL),
	OPT_CALL('p', "pid", "PID", take_pid,
		 "a running process, with its threads and new children"),
	OPT_CALL('a', "all-cpus", NULL, take_all_cpus, "every CPU"),
	OPT_CALL('C', "cpu", "LIST", take_cpus, "these CPUs, such as 2-3,6"),
	OPT_NUMBER(0, "pin", "N", &request.pin, 0, MAX_CPUS - 1,
		   "run the command on CPU N, and count that CPU"),
	OPT_CALL('A', "no-aggr", NULL, group_by_cpu,
		 "a line for each CPU; also --per-core and --per-socket"),
	OPT_CALL(0, "per-core", NULL, group_by_core, NULL),
	OPT_CALL(0, "per-socket", NULL, group_by_socket, NULL),
	OPT_FLAG(0, "exact", &request.exact,
		 "rerun the command until every event has had a counter throughout"),
	OPT_NUMBER('r', "repeat", "RUNS", &request.runs, 1, 100000,
		   "the mean of so many runs, and its standard error"),
	OPT_FLAG(0, "compare", &request.compare,
		 "alternate two command lines (default: 5 runs each)"),
	OPT_CALL('I', "interval-print", "MS", take_interval, "print the counts of each interval"),
	OPT_CALL('x', "field-separator", "SEP", take_separator, "print fields, in perf's order"),
	OPT_FLAG(0, "json", &request.json, "print JSON; with -I, a line for each interval"),
	OPT_TEXT('o', "output", "FILE", &request.output, "write the report there"),
	OPT_END,
};

static void check_request(char **arguments)
{
	bool reruns = request.exact || request.runs > 1;
	bool two_arguments = arguments[0] && arguments[1] && !arguments[2];
	struct cpu_mask online = online_cpus();

	if (request.of_cpus + !!request.task_count + (request.pin != ANY_CPU) > 1)
		die(STATUS_USAGE, "choose one of -p, --pin, and -a or -C");
	if (!*arguments && (reruns || (!request.of_cpus && !request.task_count)))
		die(STATUS_USAGE, "a command is missing; see --help");
	if (request.grouping && !request.of_cpus)
		die(STATUS_USAGE, "-A, --per-core and --per-socket need -a or -C");
	if (request.interval_ms && reruns)
		die(STATUS_USAGE, "-I goes with none of -r, --exact and --compare");
	if (request.separator && (request.json || !*request.separator))
		die(STATUS_USAGE, "-x needs a separator, and does not go with --json");
	if (request.compare &&
	    (!two_arguments || request.separator || request.task_count || request.grouping))
		die(STATUS_USAGE, "--compare takes two quoted command lines, and none of -x, -p, "
				  "-A and --per-*");
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if ((cpu == request.pin || mask_has(&request.cpus, cpu)) && !mask_has(&online, cpu))
			die(STATUS_USAGE, "CPU %d is offline or does not exist", cpu);
}

static FILE *open_report(const char *path)
{
	FILE *out;

	if (!path)
		return stderr;
	out = strcmp(path, "-") ? fopen(path, "we") : stdout;
	if (!out)
		die(STATUS_USAGE, "cannot write %s: %s", path, errno_text(errno));
	return out;
}

static int run(char **arguments)
{
	struct stat_job job = { .request = &request,
				.counting = { .of_cpus = request.of_cpus,
					      .pinned = request.pin != ANY_CPU,
					      .exact = request.exact } };
	struct cpu_mask named = request.cpus;
	struct host host;
	int status;

	add_topdown(&request.metrics, request.topdown_level);
	if (!request.runs)
		request.runs = request.compare ? DEFAULT_RUNS_TO_COMPARE : 1;
	check_request(arguments);

	mask_add(&named, request.pin);
	host = host_identify(&named, !request.of_cpus && request.pin == ANY_CPU);
	choose_events(&job, &host);
	add_targets(&job, &host);
	free(host.cpus);
	job.out = open_report(request.output);
	if (request.pin != ANY_CPU)
		stay_off_cpu(request.pin);
	catch_stop_signals();

	status = request.compare ? compare_commands(&job, arguments) :
				   count_command(&job, arguments);
	if (!request.json)
		print_stat_notes(&job);
	if (fflush(job.out) || ferror(job.out))
		die(STATUS_UNMEASURED, "cannot write the report: %s", errno_text(errno));
	free_targets(&job);
	counting_free(&job.counting);
	return status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "totals for a command, a process or CPUs",
	.usage = "rawpmu stat [OPTION...] [--] COMMAND...\n"
		 "rawpmu stat [OPTION...] (-p PID | -a | -C LIST) [COMMAND...]\n"
		 "rawpmu stat [OPTION...] --compare 'COMMAND A' 'COMMAND B'",
	.description = "Totals for a command, a process or CPUs. The report "
		       "goes to stderr.",
	.options = options,
	.epilogue = "The status is the command's.",
	.help_column = 28,
	.runs_program = true,
	.run = run,
};
