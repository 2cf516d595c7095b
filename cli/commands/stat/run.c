// SPDX-License-Identifier: MIT
#include "commands/stat/run.h"
#include "analysis/count/schedule.h"
#include "analysis/count/meter.h"
#include "commands/stat/compare.h"
#include "commands/stat/json.h"
#include "commands/stat/looks.h"
#include "commands/stat/print.h"
#include "commands/stat/rows.h"
#include "commands/stat/targets.h"
#include "common/support/file.h"
#include "options/options.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/messages.h"
#include "rawpmu_device.h"

#include <math.h>
#include <unistd.h>
#include <wordexp.h>

/* The end of a process that is not our child sends no signal, so it is polled for. */
#define POLL_SECONDS 0.05

/* One execution of the command, or the time for which a process or CPUs are watched. */
struct execution {
	struct stat_job *job;
	struct gate *gate;
	struct run_totals *totals; /* of the whole run */
	struct child child; /* Its pid is 0 if there is no command. */
	bool in_exec;
	struct looks looks;
	long claims_before;
	double deadline; /* of --timeout, or infinity */
	unsigned int intervals; /* reported so far */
	double elapsed; /* while counting was on */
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

static void report(const struct stat_job *job, const struct run_totals *totals,
		   const double *run_seconds)
{
	const struct stat_request *request = job->request;
	struct json json = { .out = job->out,
			     .one_line = request->interval_ms || request->forever };

	if (request->quiet)
		return;
	if (request->json)
		json_stat_totals(&json, NULL, job, totals);
	else if (prints_rows(request))
		print_stat_rows(job, totals);
	else
		print_stat_table(job, totals, run_seconds);
	fflush(job->out);
}

/* Rounds take turns during the exec too. If one round had all of a slow exec, it would skew all. */
static void wait_for_exec(struct execution *execution, double seconds)
{
	execution->in_exec = !child_exec_is_over(&execution->child, seconds);
	if (!execution->in_exec && !child_finish_exec(&execution->child))
		exit(execution->child.status);
}

static bool has_all_intervals(const struct execution *execution)
{
	unsigned int wanted = execution->job->request->interval_count;

	return wanted && execution->intervals >= wanted;
}

static bool tasks_have_ended(const struct stat_request *request)
{
	for (size_t i = 0; i < request->task_count; i++)
		if (process_lives(request->tasks[i]))
			return false;
	return request->task_count;
}

static bool wait_for_end(void *context, double seconds)
{
	struct execution *execution = context;
	const struct stat_request *request = execution->job->request;
	double left = execution->deadline - seconds_now();
	struct child *child = &execution->child;

	if (left <= 0 || has_all_intervals(execution) || (!child->pid && stop_signal))
		return true;
	seconds = look_if_due(&execution->looks, MIN(seconds, left));
	if (execution->in_exec) {
		wait_for_exec(execution, seconds);
		return false;
	}
	if (!child->pid && request->task_count)
		seconds = MIN(seconds, POLL_SECONDS);
	wait_for_input(execution->gate->commands, child, seconds);
	gate_obey(execution->gate);
	return child->pid ? child_wait(child, 0) : stop_signal || tasks_have_ended(request);
}

/* While counting is off no meter is due, but one may be a turn after it comes on. */
static double next_due(const struct execution *execution, double period)
{
	return execution->gate->on || !execution->job->used_module ? period : SECONDS_IN_A_TURN;
}

static double read_counts(void *context)
{
	const struct execution *execution = context;

	execution->job->counting.claim_seen |= claims_made() != execution->claims_before;
	return next_due(execution, read_targets(execution->job));
}

static double rotate_counters(void *context)
{
	const struct execution *execution = context;

	return next_due(execution, rotate_targets(execution->job));
}

static void extend_totals(struct run_totals *whole, const struct run_totals *part)
{
	for (size_t g = 0; g < whole->group_count; g++)
		for (size_t i = 0; i < whole->groups[g].kind->events.count; i++)
			figure_extend(&whole->groups[g].figures[i], &part->groups[g].figures[i]);
	figure_extend(&whole->elapsed, &part->elapsed);
}

static void report_interval(void *context, double at, double length)
{
	struct execution *execution = context;
	struct run_totals totals;

	if (has_all_intervals(execution))
		return;
	execution->intervals++;
	totals = new_totals(execution->job, execution->totals->subject);
	totals.at = at;
	run_totals_add(&totals, gate_take_time_on(execution->gate, length));
	report(execution->job, &totals, NULL);
	extend_totals(execution->totals, &totals);
	run_totals_free(&totals);
}

/* Only the hint needs the looks. They follow one process and its children, from start to end. */
static void start_looks(struct execution *execution)
{
	const struct stat_request *request = execution->job->request;
	struct readiness *readiness = &execution->totals->readiness;

	if (request->of_cpus || request->interval_ms || prints_rows(request) ||
	    request->no_defaults || request->task_count > 1 || request->of_threads ||
	    request->no_inherit || request->delay_ms || request->control)
		readiness->unknown = true;
	else
		execution->looks = looks_start(
			request->task_count ? *request->tasks : execution->child.pid, readiness);
}

/* Returns the time at which it is over. Counting stays off if the run has ended by then. */
static double wait_out_delay(struct execution *execution, double start)
{
	double due = start + execution->job->request->delay_ms / 1e3, left;

	while ((left = due - seconds_now()) > 0)
		if (wait_for_end(execution, left))
			return start;
	gate_switch(execution->gate, true);
	gate_take_time_on(execution->gate, 0);
	return seconds_now();
}

/* As in perf, a timeout ends the command, but the last interval only ends the counting. */
static void finish_command(struct execution *execution)
{
	bool timed_out = !has_all_intervals(execution);
	struct child *child = &execution->child;

	if (!child->pid || child->ended)
		return;
	if (execution->in_exec && !child_finish_exec(child))
		exit(child->status);
	if (timed_out)
		kill(child->pid, SIGTERM);
	child_wait(child, -1);
	/* That end was asked for, so it is no failure. */
	if (timed_out && child->status == 128 + SIGTERM)
		child->status = 0;
}

static int run_in_shell(const char *line)
{
	struct child shell = child_prepare((char *[]){ "sh", "-c", (char *)line, NULL }, ANY_CPU);

	if (child_start(&shell))
		child_wait(&shell, -1);
	return shell.status;
}

static void before_execution(const struct stat_request *request)
{
	int status = request->pre ? run_in_shell(request->pre) : 0;

	if (status)
		die(STATUS_UNMEASURED, "the command of --pre failed with status %d", status);
	if (request->sync)
		sync();
}

static void after_execution(struct stat_job *job)
{
	const struct stat_request *request = job->request;
	int status = request->post ? run_in_shell(request->post) : 0;

	if (status)
		buffer_add_note(&job->counting.notes,
				"warning: the command of --post failed with status %d", status);
}

static struct execution execute(struct gate *gate, char **command, struct run_totals *totals,
				int round)
{
	static const struct schedule_ops ops = { .now = seconds_now,
						 .wait = wait_for_end,
						 .read = read_counts,
						 .rotate = rotate_counters,
						 .report = report_interval };
	struct stat_job *job = gate->job;
	struct execution execution = { .job = job,
				       .gate = gate,
				       .totals = totals,
				       .in_exec = *command,
				       .deadline = INFINITY };
	const struct stat_request *request = job->request;
	double start;

	before_execution(request);
	if (*command)
		execution.child = child_prepare(command, request->pin);
	execution.claims_before = claims_made();
	job->counting.claim_seen |= any_cpu_is_claimed();
	start_targets(job, execution.child.pid, round);
	start = seconds_now();
	gate_reset(gate);
	start_looks(&execution);
	if (*command && !child_release(&execution.child))
		exit(execution.child.status);
	if (request->delay_ms > 0)
		start = wait_out_delay(&execution, start);
	if (request->timeout_ms)
		execution.deadline = start + request->timeout_ms / 1e3;
	execution.elapsed = gate_take_time_on(gate, follow_run(&ops, &execution, start,
							       request->interval_ms / 1e3));
	looks_finish(&execution.looks);
	stop_targets(job);
	finish_command(&execution);
	after_execution(job);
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
static int run_once(struct gate *gate, char **command, struct run_totals *totals)
{
	struct stat_job *job = gate->job;
	const struct stat_request *request = job->request;
	struct execution first = execute(gate, command, totals, request->exact ? 0 : EVERY_ROUND);
	int executions = request->exact ? most_rounds(job) : 1, status = first.child.status;

	for (int round = 1; round < executions && !stop_signal; round++) {
		struct execution later = execute(gate, command, totals, round);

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
	if (request->verbose && !request->json && !request->quiet)
		print_raw_counts(job);
	if (!request->interval_ms)
		run_totals_add(totals, first.elapsed);
	return status;
}

/* The caller frees the text. */
static char *subject_of(const struct stat_request *request, char **command)
{
	char *text = NULL, *cpus;

	if (request->task_count) {
		SCOPED_BUFFER(ids);

		for (size_t i = 0; i < request->task_count; i++)
			buffer_add(&ids, "%s%d", i ? "," : "", request->tasks[i]);
		return format_text("%s %s", request->of_threads ? "thread" : "process",
				   buffer_text(&ids));
	}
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

/* Makes one report of so many runs. */
static int count_runs(struct gate *gate, char **command, const char *subject, unsigned int runs)
{
	const struct stat_request *request = gate->job->request;
	struct run_totals totals = new_totals(gate->job, subject);
	double *run_seconds = allocate(runs, sizeof(*run_seconds));
	int status = 0;

	for (unsigned int run = 0; run < runs && (!run || !stop_signal); run++) {
		double before = totals.elapsed.sum;

		status = run_once(gate, command, &totals) ?: status;
		run_seconds[run] = totals.elapsed.sum - before;
	}
	if (!request->interval_ms || request->summary)
		report(gate->job, &totals, request->list_runs ? run_seconds : NULL);
	run_totals_free(&totals);
	free(run_seconds);
	return status;
}

int count_command(struct gate *gate, char **command)
{
	const struct stat_request *request = gate->job->request;
	SCOPED_TEXT(subject, subject_of(request, command));
	/* Intervals are not averaged over runs, so each run of them is reported apart. */
	unsigned int runs_in_each = request->interval_ms ? 1 : request->runs;
	unsigned int reports = request->runs / runs_in_each;
	int status = 0;

	do
		status = count_runs(gate, command, subject, runs_in_each) ?: status;
	while (!stop_signal && (request->forever ? !tasks_have_ended(request) : --reports));
	return status;
}

/* A shell's own work would be counted too, so one is used only for a line that needs it. */
static bool split_without_shell(const char *line, wordexp_t *words)
{
	return !wordexp(line, words, WRDE_NOCMD) && words->we_wordc &&
	       !strchr(words->we_wordv[0], '=');
}

int compare_commands(struct gate *gate, char *lines[2])
{
	struct stat_job *job = gate->job;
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

		status = run_once(gate, commands[side], &sides[side]);
		if (status)
			warn("'%s' failed with status %d, so there is nothing to compare",
			     lines[side], status);
	}
	if (!status && !job->request->quiet)
		print_stat_comparison(job, sides);
	for (int side = 0; side < 2; side++) {
		run_totals_free(&sides[side]);
		wordfree(&words[side]);
	}
	return status;
}
