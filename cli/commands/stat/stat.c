// SPDX-License-Identifier: MIT
#include "commands/stat/stat.h"
#include "os/child.h"
#include "os/rings.h"
#include "common/support/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

static const char help[] =
	"Usage: rawpmu stat [OPTION...] [--] COMMAND...\n"
	"       rawpmu stat [OPTION...] (-p PID | -a | -C LIST) [COMMAND...]\n"
	"       rawpmu stat [OPTION...] --compare 'COMMAND A' 'COMMAND B'\n\n"
	"Totals for a command, a process or CPUs, with perf stat's flags. The report goes to stderr.\n\n"
	"  -e, --event LIST          events; with no suffix, in user and kernel mode if that is allowed\n"
	"  -M, --metrics LIST        metrics and groups\n"
	"  -d, --detailed            add cache events; twice, instruction cache and TLB events too\n"
	"      --topdown             top-down analysis; --td-level 1..3 sets its depth\n"
	"  -p, --pid PID             a running process, with its threads and new children\n"
	"  -a, --all-cpus            every CPU\n"
	"  -C, --cpu LIST            these CPUs, such as 2-3,6\n"
	"      --pin N               run the command on CPU N, and count that CPU\n"
	"  -A, --no-aggr             a line for each CPU; also --per-core and --per-socket\n"
	"      --exact               rerun the command until every event has had a counter throughout\n"
	"  -r, --repeat RUNS         the mean of so many runs, and its standard error\n"
	"      --compare             alternate two command lines (default: 5 runs each)\n"
	"  -I, --interval-print MS   print the counts of each interval\n"
	"  -x, --field-separator SEP print fields, in perf's order\n"
	"      --json                print JSON; with -I, a line for each interval\n"
	"  -o, --output FILE         write the report there\n\n"
	"The status is the command's.\n";

#define LOOK_FOR_THE_END 0.05

static long claims_made(void)
{
	return read_number_setting(0, RAWPMU_SYSFS "/claims_made");
}

static bool any_cpu_is_claimed(void)
{
	char line[8];

	return read_setting(line, sizeof(line), RAWPMU_SYSFS "/claimed_cpus") && *line;
}

static void report(const struct stat_job *job, const struct results *results)
{
	struct json json = { .out = job->out, .one_line = results->at };

	if (job->json)
		json_results(&json, NULL, job, results);
	else
		print_results(job, results);
	fflush(job->out);
}

static void report_interval(struct stat_job *job, const char *subject, double at, double length)
{
	struct results results = new_results(job, subject);

	results.at = at;
	read_targets(job, false);
	add_run(job, &results, length);
	report(job, &results);
	free_results(&results);
}

static bool is_over(const struct stat_job *job, struct child *child, double wait)
{
	if (child->pid)
		return child_wait(child, wait);
	sleep_for(job->pid ? MIN(wait, LOOK_FOR_THE_END) : wait);
	return stop_signal || (job->pid && !process_lives(job->pid));
}

/* Returns the seconds that it took. */
static double wait_while_counting(struct stat_job *job, struct child *child, const char *subject,
				  double start)
{
	double due = start, interval_start = start, now = start;
	long claims = claims_made();

	for (bool over = false; !over;) {
		double next = job->interval ? MIN(due, interval_start + job->interval) : due;

		over = is_over(job, child, MAX(next - seconds_now(), 0));
		now = seconds_now();
		job->claim_seen |= claims_made() != claims;
		if (job->interval && (over || now >= interval_start + job->interval)) {
			report_interval(job, subject, now - start, now - interval_start);
			interval_start = now;
		}
		if (!over && now >= due) {
			due = read_targets(job, due > start);
			due += seconds_now();
		}
	}
	read_targets(job, false);
	return now - start;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* With --exact, one run is several executions, and the first gives the times. */
static int run_once(struct stat_job *job, char **command, struct results *results)
{
	int passes = 1, status = 0;
	double elapsed = 0;

	for (size_t i = 0; job->exact && i < job->target_count; i++)
		passes = MAX(passes, (int)job->targets[i].passes);
	for (int pass = 0; pass < passes && (!pass || !stop_signal); pass++) {
		struct child child = *command ? child_prepare(command, job->pin) :
						(struct child){ 0 };
		double start, took;

		job->claim_seen |= any_cpu_is_claimed();
		open_targets(job, child.pid, job->exact ? pass : EVERY_PASS);
		start_targets(job, job->exact ? pass : EVERY_PASS);
		start = seconds_now();
		if (child.pid && !child_start(&child))
			exit(child.status);
		took = wait_while_counting(job, &child, results->subject, start);
		close_targets(job);
		status = status ? status : child.status;
		elapsed = pass ? elapsed : took;
		if (!pass && child.pid && !job->pid) {
			add_value(&results->user, seconds_of(child.usage.ru_utime));
			add_value(&results->system, seconds_of(child.usage.ru_stime));
		}
	}
	if (passes > 1)
		add_note(job, "the command ran %d times for each run, so ratios mix executions",
			 passes);
	if (!job->interval)
		add_run(job, results, elapsed);
	return status;
}

static char *subject_of(const struct stat_job *job, char **command)
{
	char *text = NULL, *cpus;

	if (job->pid)
		return format_text("process %d", job->pid);
	if (job->of_cpus) {
		cpus = mask_text(&job->cpus);
		text = format_text("CPU(s) %s", cpus);
		free(cpus);
		return text;
	}
	for (; *command; command++)
		add_to_list(&text, *command);
	return text;
}

static int count(struct stat_job *job, char **command)
{
	char *subject = subject_of(job, command);
	struct results results = new_results(job, subject);
	int status = 0;

	for (unsigned int run = 0; run < job->runs && (!run || !stop_signal); run++)
		status = run_once(job, command, &results) ?: status;
	if (!job->interval)
		report(job, &results);
	free_results(&results);
	free(subject);
	return status;
}

/* A shell's own work would be counted too, so one is used only for a line that needs it. */
static int compare(struct stat_job *job, char **lines)
{
	struct results sides[2];
	char *shells[2][4], **commands[2];
	wordexp_t words[2] = { 0 };
	int status = 0;

	for (int side = 0; side < 2; side++) {
		bool plain = !wordexp(lines[side], &words[side], WRDE_NOCMD) &&
			     words[side].we_wordc && !strchr(words[side].we_wordv[0], '=');

		memcpy(shells[side], (char *[]){ "sh", "-c", lines[side], NULL },
		       sizeof(shells[side]));
		commands[side] = plain ? words[side].we_wordv : shells[side];
		sides[side] = new_results(job, lines[side]);
	}
	/* A, B, B, A and so on, so that a steady drift favours neither. */
	for (unsigned int turn = 0; turn < 2 * job->runs && !status && (turn < 2 || !stop_signal);
	     turn++) {
		int side = (turn + 1) / 2 % 2;

		status = run_once(job, commands[side], &sides[side]);
		if (status)
			warn("'%s' failed with status %d, so there is nothing to compare",
			     lines[side], status);
	}
	if (!status)
		print_comparison(job, sides);
	for (int side = 0; side < 2; side++) {
		free_results(&sides[side]);
		wordfree(&words[side]);
	}
	return status;
}

enum {
	OPTION_TOPDOWN = FIRST_LONG_OPTION,
	OPTION_LEVEL,
	OPTION_PIN,
	OPTION_PER_CORE,
	OPTION_PER_SOCKET,
	OPTION_EXACT,
	OPTION_COMPARE
};

static const struct option options[] = {
	COMMON_OPTIONS,
	{ "event", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	{ "td-level", required_argument, NULL, OPTION_LEVEL },
	{ "pid", required_argument, NULL, 'p' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "pin", required_argument, NULL, OPTION_PIN },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "per-core", no_argument, NULL, OPTION_PER_CORE },
	{ "per-socket", no_argument, NULL, OPTION_PER_SOCKET },
	{ "exact", no_argument, NULL, OPTION_EXACT },
	{ "repeat", required_argument, NULL, 'r' },
	{ "compare", no_argument, NULL, OPTION_COMPARE },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "output", required_argument, NULL, 'o' },
	{ 0 },
};

static void take_option(struct stat_job *job, int option)
{
	if (option == 'e' || option == 'M')
		add_to_list(option == 'e' ? &job->events : &job->metrics, optarg);
	else if (option == 'p')
		job->pid = (pid_t)number_option("-p", optarg, 1, INT32_MAX);
	else if (option == 'a' && !job->of_cpus)
		job->cpus = online_cpus();
	else if (option == 'C' && (!mask_parse(optarg, &job->cpus) ||
				   !CPU_COUNT_S(sizeof(job->cpus), job->cpus.sets)))
		die(STATUS_USAGE, "-C takes a list of CPUs such as 2-3,6, not '%s'", optarg);
	else if (option == OPTION_PIN)
		job->pin = (int)number_option("--pin", optarg, 0, MAX_CPUS - 1);
	else if (option == 'A' || option == OPTION_PER_CORE || option == OPTION_PER_SOCKET)
		job->grouping = option == 'A'		  ? BY_CPU :
				option == OPTION_PER_CORE ? BY_CORE :
							    BY_SOCKET;
	else if (option == 'r')
		job->runs = number_option("-r", optarg, 1, 100000);
	else if (option == 'I')
		job->interval = (double)number_option("-I", optarg, 1, INT32_MAX) / 1000;
	else if (option == 'x')
		job->separator = strcmp(optarg, "\\t") ? optarg : "\t";
	job->of_cpus |= option == 'a' || option == 'C';
	job->detail += option == 'd';
	job->exact |= option == OPTION_EXACT;
	job->json |= option == OPTION_JSON;
}

static void check_options(const struct stat_job *job, int arguments, bool comparing)
{
	struct cpu_mask online = online_cpus();

	if (job->of_cpus + !!job->pid + (job->pin != ANY_CPU) > 1)
		die(STATUS_USAGE, "choose one of -p, --pin, and -a or -C");
	if (!arguments && (job->exact || job->runs > 1 || (!job->of_cpus && !job->pid)))
		die(STATUS_USAGE, "a command is missing; see --help");
	if (job->grouping && !job->of_cpus)
		die(STATUS_USAGE, "-A, --per-core and --per-socket need -a or -C");
	if (job->interval && (job->exact || job->runs > 1))
		die(STATUS_USAGE, "-I goes with none of -r, --exact and --compare");
	if (job->separator && (job->json || !*job->separator))
		die(STATUS_USAGE, "-x needs a separator, and does not go with --json");
	if (comparing && (arguments != 2 || job->separator || job->pid || job->grouping))
		die(STATUS_USAGE, "--compare takes two quoted command lines, and none of -x, -p, "
				  "-A and --per-*");
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if ((cpu == job->pin || mask_has(&job->cpus, cpu)) && !mask_has(&online, cpu))
			die(STATUS_USAGE, "CPU %d is offline or does not exist", cpu);
}

static int run(int argc, char **argv)
{
	static struct stat_job job = { .pin = ANY_CPU };
	const char *output = NULL;
	bool comparing = false;
	int level = 0, status;
	struct host host;

	for (int option;
	     (option = next_option(argc, argv, "+e:M:dp:aC:Ar:I:x:o:", options)) >= 0;) {
		take_option(&job, option);
		if (option == OPTION_TOPDOWN || option == OPTION_LEVEL)
			level = option == OPTION_LEVEL ?
					(int)number_option("--td-level", optarg, 1, 3) :
					MAX(level, 1);
		output = option == 'o' ? optarg : output;
		comparing |= option == OPTION_COMPARE;
	}
	add_topdown(&job.metrics, level);
	job.runs = job.runs ? job.runs : comparing ? 5 : 1;
	check_options(&job, argc - optind, comparing);

	host = host_describe(NULL, ANY_CPU);
	choose_events(&job, &host);
	add_targets(&job, &host);
	free(host.cpus);
	job.out = !output ? stderr : strcmp(output, "-") ? fopen(output, "we") : stdout;
	if (!job.out)
		die(STATUS_USAGE, "cannot write %s: %s", output, errno_text(errno));
	if (job.pin != ANY_CPU)
		stay_off_cpu(job.pin);
	catch_stop_signals();
	status = comparing ? compare(&job, argv + optind) : count(&job, argv + optind);
	if (!job.json)
		print_notes(&job);
	if (fflush(job.out) || ferror(job.out))
		die(STATUS_UNMEASURED, "cannot write the report: %s", errno_text(errno));
	free_targets(&job);
	return status;
}

const struct command stat_command = { "stat", "totals for a command, a process or CPUs", help,
				      run };
