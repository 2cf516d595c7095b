// SPDX-License-Identifier: MIT
#include "commands/stat/events.h"
#include "commands/stat/options.h"
#include "commands/stat/print.h"
#include "commands/stat/refer.h"
#include "commands/stat/run.h"
#include "commands/stat/targets.h"
#include "commands/stat/uncore.h"
#include "options/options.h"
#include "os/avoid_cpu.h"
#include "os/child.h"
#include "os/messages.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RUNS_TO_COMPARE = 5 };

/* As in perf, tasks take the place of CPUs, and with nothing else to count it is every CPU. */
static void choose_target(struct stat_request *request, char **arguments, struct buffer *notes)
{
	struct cpu_mask online = online_cpus();

	if (request->pin != ANY_CPU && (request->of_cpus || request->task_count))
		die(STATUS_USAGE, "choose one of --pin, -p or -t, and -a or -C");
	if (request->of_cpus && request->task_count) {
		buffer_add_note(notes, "-p and -t override -a and -C");
		request->of_cpus = false;
		request->cpus = (struct cpu_mask){ 0 };
	}
	if (!*arguments && !request->of_cpus && !request->task_count && request->pin == ANY_CPU) {
		request->of_cpus = true;
		request->cpus = online;
	}
	if (request->grouping == BY_THREAD && request->of_cpus)
		refer_to_perf(
			"--per-thread counts the threads of -p or -t, not those of every CPU");
	if (request->grouping == BY_THREAD && !request->task_count)
		die(STATUS_USAGE, "--per-thread needs -p or -t");
	if ((request->grouping > BY_THREAD || request->cgroup_count) && !request->of_cpus)
		die(STATUS_USAGE,
		    "-A, cgroups and groups of CPUs such as --per-core need -a or -C");
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if ((cpu == request->pin || mask_has(&request->cpus, cpu)) &&
		    !mask_has(&online, cpu))
			die(STATUS_USAGE, "CPU %d is offline or does not exist", cpu);
}

static void check_request(const struct stat_request *request, char **arguments)
{
	bool reruns = request->exact || request->runs > 1 || request->forever;
	bool ends_itself = request->timeout_ms || request->interval_count;
	bool two_arguments = arguments[0] && arguments[1] && !arguments[2];

	if (!*arguments && (request->pin != ANY_CPU || (reruns && !ends_itself)))
		die(STATUS_USAGE, "a command is missing; see --help");
	if (request->interval_ms && (request->exact || request->compare))
		die(STATUS_USAGE, "-I goes with neither --exact nor --compare");
	if (!request->interval_ms && request->interval_count)
		die(STATUS_USAGE, "--interval-count needs -I");
	if (request->list_runs && request->runs < 2)
		die(STATUS_USAGE, "--table needs -r with two runs or more");
	if (!!request->separator + request->json + request->perf_json > 1)
		die(STATUS_USAGE, "choose one of -x, -j and --json");
	if (request->output && request->log_fd)
		die(STATUS_USAGE, "choose one of -o and --log-fd");
	if (request->compare &&
	    (!two_arguments || prints_rows(request) || request->task_count || request->grouping ||
	     request->cgroup_count || request->forever || request->list_runs))
		die(STATUS_USAGE,
		    "--compare takes two quoted command lines, and none of -x, -j, -p, "
		    "-t, -G, -A, --per-*, --table and -r 0");
}

static FILE *open_report(const struct stat_request *request)
{
	const char *path = request->output;
	FILE *out;

	if (request->log_fd) {
		out = fdopen(request->log_fd, request->append ? "a" : "w");
		if (!out)
			die(STATUS_USAGE, "cannot write to descriptor %d: %s", request->log_fd,
			    errno_text(errno));
		return out;
	}
	if (!path)
		return stderr;
	out = strcmp(path, "-") ? fopen(path, request->append ? "ae" : "we") : stdout;
	if (!out)
		die(STATUS_USAGE, "cannot write %s: %s", path, errno_text(errno));
	return out;
}

static int run(char **arguments)
{
	struct stat_request *request = &stat_request;
	struct stat_job job = { .request = request };
	struct cpu_mask named;
	struct host host;
	struct gate gate;
	int status;

	add_topdown(&request->metrics, request->topdown_level);
	if (!request->runs)
		request->runs = request->compare ? DEFAULT_RUNS_TO_COMPARE : 1;
	check_request(request, arguments);
	imply_targets(request);
	choose_target(request, arguments, &job.counting.notes);
	job.counting.of_cpus = request->of_cpus;
	job.counting.pinned = request->pin != ANY_CPU;
	job.counting.exact = request->exact;
	job.counting.unscaled = request->unscaled;
	gate = gate_open(&job);

	named = request->cpus;
	mask_add(&named, request->pin);
	host = host_identify(&named, !request->of_cpus && request->pin == ANY_CPU);
	choose_events(&job, &host);
	if (request->merge_hybrid && job.counting.kind_count > 1)
		refer_to_perf("the counts of different types of core are not added up");
	add_targets(&job, &host);
	free(host.cpus);
	job.out = open_report(request);
	warn_of_interrupts(&job);
	if (request->pin != ANY_CPU)
		stay_off_cpu(request->pin);
	catch_stop_signals();

	status = request->compare ? compare_commands(&gate, arguments) :
				    count_command(&gate, arguments);
	if (!request->json && !request->quiet)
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
		 "rawpmu stat [OPTION...] [-p PID,... | -t TID,... | -a | -C LIST] [COMMAND...]\n"
		 "rawpmu stat [OPTION...] --compare 'COMMAND A' 'COMMAND B'",
	.description = "Totals for a command, a process or CPUs. The report "
		       "goes to stderr.",
	.options = stat_options,
	.epilogue =
		"The status is the command's. Every other option of perf stat works, or is refused with\n"
		"the perf command to use.",
	.help_column = 29,
	.parse = read_stat_options,
	.run = run,
};
