// SPDX-License-Identifier: MIT
#include "commands/stat/run.h"
#include "analysis/count/schedule.h"
#include "commands/stat/compare.h"
#include "commands/stat/json.h"
#include "commands/stat/looks.h"
#include "commands/stat/print.h"
#include "commands/stat/targets.h"
#include "common/support/file.h"
#include "options/options.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/messages.h"
#include "rawpmu_device.h"

#include <wordexp.h>

/* The end of a process that is not our child sends no signal, so it is polled for. */
#define POLL_SECONDS 0.05

/* One execution of the command, or the time for which a process or CPUs are watched. */
struct execution {
	struct stat_job *job;
	const char *subject;
	struct child child; /* Its pid is 0 if there is no command. */
	bool in_exec;
	struct looks looks;
	long claims_before;
	double elapsed;
};

static long claims_made(void)
{
	return read_number_setting(0, RAWPMU_SYSFS "/claims_made");
}

static bool any_cpu_is_claimed(void)
{
	char line[8];

	return read_setting(line, sizeof(line), RAWPMU_SYSFS "/claimed_cpus") && *line;
}

static struct run_totals new_totals(struct stat_job *job, const char *subject)
{
	struct rawpmu_error error;
	struct run_totals totals;

	if (run_totals_init(&totals, &job->counting, &error))
		die_of(&error);
	totals.subject = subject;
	return totals;
}

static void report(const struct stat_job *job, const struct run_totals *totals)
{
	struct json json = { .out = job->out, .one_line = totals->at };

	if (job->request->json)
		json_stat_totals(&json, NULL, job, totals);
	else
		print_stat_totals(job, totals);
	fflush(job->out);
}

/* Rounds take turns during the exec too. If one round had all of a slow exec, it would skew all. */
static void wait_for_exec(struct execution *execution, double seconds)
{
	execution->in_exec = !child_exec_is_over(&execution->child, seconds);
	if (!execution->in_exec && !child_finish_exec(&execution->child))
		exit(execution->child.status);
}

static bool wait_for_end(void *context, double seconds)
{
	struct execution *execution = context;
	pid_t pid = execution->job->request->task_count ? *execution->job->request->tasks : 0;

	seconds = look_if_due(&execution->looks, seconds);
	if (execution->in_exec) {
		wait_for_exec(execution, seconds);
		return false;
	}
	if (execution->child.pid)
		return child_wait(&execution->child, seconds);
	sleep_for(pid ? MIN(seconds, POLL_SECONDS) : seconds);
	return stop_signal || (pid && !process_lives(pid));
}

static double read_counts(void *context)
{
	const struct execution *execution = context;

	execution->job->counting.claim_seen |= claims_made() != execution->claims_before;
	return read_targets(execution->job);
}

static double rotate_counters(void *context)
{
	const struct execution *execution = context;

	return rotate_targets(execution->job);
}

static void report_interval(void *context, double at, double length)
{
	const struct execution *execution = context;
	struct run_totals totals = new_totals(execution->job, execution->subject);

	totals.at = at;
	run_totals_add(&totals, length);
	report(execution->job, &totals);
	run_totals_free(&totals);
}

static struct execution execute(struct stat_job *job, char **command, struct run_totals *totals,
				int round)
{
	static const struct schedule_ops ops = { .now = seconds_now,
						 .wait = wait_for_end,
						 .read = read_counts,
						 .rotate = rotate_counters,
						 .report = report_interval };
	struct execution execution = { .job = job,
				       .subject = totals->subject,
				       .in_exec = *command };
	const struct stat_request *request = job->request;
	double start;

	if (*command)
		execution.child = child_prepare(command, request->pin);
	execution.claims_before = claims_made();
	job->counting.claim_seen |= any_cpu_is_claimed();
	start_targets(job, execution.child.pid, round);
	start = seconds_now();
	/* Only the hint needs the looks, and a report of CPUs, intervals or fields has none. */
	if (!request->of_cpus && !request->interval_ms && !request->separator)
		execution.looks =
			looks_start(request->task_count ? *request->tasks : execution.child.pid,
				    &totals->readiness);
	if (*command && !child_release(&execution.child))
		exit(execution.child.status);
	execution.elapsed = follow_run(&ops, &execution, start, request->interval_ms / 1e3);
	looks_finish(&execution.looks);
	stop_targets(job);
	return execution;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int most_rounds(const struct stat_job *job)
{
	unsigned int most = 1;

	for_each_item(target, job->targets, job->target_count)
		most = MAX(most, target->source->rounds);
	return (int)most;
}

/* With --exact, a run has an execution for each round, and the first gives the times. */
static int run_once(struct stat_job *job, char **command, struct run_totals *totals)
{
	const struct stat_request *request = job->request;
	struct execution first = execute(job, command, totals, request->exact ? 0 : EVERY_ROUND);
	int executions = request->exact ? most_rounds(job) : 1, status = first.child.status;

	for (int round = 1; round < executions && !stop_signal; round++) {
		struct execution later = execute(job, command, totals, round);

		status = status ?: later.child.status;
	}
	if (executions > 1)
		buffer_add_note(&job->counting.notes,
				"the command ran %d times for each run, so ratios mix executions",
				executions);
	if (*command && !request->task_count) {
		figure_add(&totals->user, seconds_of(first.child.usage.ru_utime));
		figure_add(&totals->system, seconds_of(first.child.usage.ru_stime));
	}
	if (!request->interval_ms)
		run_totals_add(totals, first.elapsed);
	return status;
}

/* The caller frees the text. */
static char *subject_of(const struct stat_request *request, char **command)
{
	char *text = NULL, *cpus;

	if (request->task_count)
		return format_text("process %d", *request->tasks);
	if (request->of_cpus) {
		cpus = mask_text(&request->cpus);
		text = format_text("CPU(s) %s", cpus);
		free(cpus);
		return text;
	}
	for (; *command; command++)
		add_to_list(&text, *command);
	return text;
}

int count_command(struct stat_job *job, char **command)
{
	char *subject = subject_of(job->request, command);
	struct run_totals totals = new_totals(job, subject);
	int status = 0;

	for (unsigned int run = 0; run < job->request->runs && (!run || !stop_signal); run++)
		status = run_once(job, command, &totals) ?: status;
	if (!job->request->interval_ms)
		report(job, &totals);
	run_totals_free(&totals);
	free(subject);
	return status;
}

/* A shell's own work would be counted too, so one is used only for a line that needs it. */
static bool split_without_shell(const char *line, wordexp_t *words)
{
	return !wordexp(line, words, WRDE_NOCMD) && words->we_wordc &&
	       !strchr(words->we_wordv[0], '=');
}

int compare_commands(struct stat_job *job, char *lines[2])
{
	char *shells[2][4] = { { "sh", "-c", lines[0] }, { "sh", "-c", lines[1] } }, **commands[2];
	unsigned int turns = 2 * job->request->runs;
	wordexp_t words[2] = { 0 };
	struct run_totals sides[2];
	int status = 0;

	for (int side = 0; side < 2; side++) {
		bool plain = split_without_shell(lines[side], &words[side]);

		commands[side] = plain ? words[side].we_wordv : shells[side];
		sides[side] = new_totals(job, lines[side]);
	}
	/* The order is A, B, B, A and so on, so that a steady drift favours neither. */
	for (unsigned int turn = 0; turn < turns && !status && (turn < 2 || !stop_signal); turn++) {
		unsigned int side = (turn + 1) / 2 % 2;

		status = run_once(job, commands[side], &sides[side]);
		if (status)
			warn("'%s' failed with status %d, so there is nothing to compare",
			     lines[side], status);
	}
	if (!status)
		print_stat_comparison(job, sides);
	for (int side = 0; side < 2; side++) {
		run_totals_free(&sides[side]);
		wordfree(&words[side]);
	}
	return status;
}
