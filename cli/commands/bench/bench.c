// SPDX-License-Identifier: MIT
#include "probe/bench/bench.h"
#include "commands/bench/snippet.h"
#include "view/captures.h"
#include "os/host.h"
#include "os/output_file.h"
#include "os/rings.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: rawpmu bench (--asm CODE | --file FILE) [--init CODE] [--compare CODE] [OPTION...]\n\n"
	"The cost of one copy of an assembly snippet: a run of 2N copies less a run of N, over N.\n\n"
	"      --asm CODE       the snippet, in Intel or AT&T syntax, with ; or new lines\n"
	"      --file FILE      the snippet, from a file\n"
	"      --init CODE      runs before the copies, and is not counted\n"
	"      --compare CODE   a second snippet, whose runs alternate with the first's\n"
	"      --syntax NAME    intel or att (default: att if it has %reg or $1)\n"
	"  -e, --event LIST     any number of events (default: @default)\n"
	"  -M, --metrics LIST   metrics; --topdown and --td-level 1..3 are short for the top-down ones\n"
	"      --unroll N       copies in the shorter run (default: 100)\n"
	"      --loop N         turns of a loop around them (default: 10, or 1 with --cold)\n"
	"      --align BYTES    the first copy's offset from a page boundary (default: 0)\n"
	"      --runs N         clean runs for each pass (default: 101)\n"
	"      --cold           flush the code and the scratch buffer from the caches before each run\n"
	"      --cpu N          where to run (default: the last CPU that is allowed)\n"
	"      --timeout TIME   for one run (default: 2 s); the assembler gets five times as much\n"
	"      --dump-code FILE save the shorter run's copies, as machine code\n"
	"      --json           print JSON\n\n"
	"r14 points to the middle of 1 MiB of scratch memory, and rsi and rdi a quarter from its ends. The\n"
	"other general registers start at 0. Only rsp is reserved: it must end as it began.\n";

/* Below this share, a difference can come from where the code happens to lie. */
#define LEAST_DIFFERENCE 0.01

struct job {
	struct program programs[BENCH_MAX_CODES];
	struct rawpmu_code codes[BENCH_MAX_CODES];
	struct bench_request request;
	struct shape shape;
	struct bench bench;
	bool json;
};

struct difference {
	double value, low, high;
	bool detectable;
};

/* The median of the paired differences, with the sign test's 95% interval. */
static struct difference difference_of(const struct job *job, size_t number)
{
	const struct bench_quantity *quantity = &job->bench.quantities[number];
	size_t runs = quantity->runs,
	       margin = (size_t)MAX(floor((double)runs / 2 - 0.98 * sqrt((double)runs)), 0);
	double *values = allocate(runs, sizeof(*values)),
	       size = fabs(bench_cost(&job->bench, job->codes, 0, number).median);
	struct difference d = { NAN, NAN, NAN, false };

	for (size_t i = 0; i < runs; i++)
		values[i] = quantity->per_copy[1][i] - quantity->per_copy[0][i];
	sort_doubles(values, runs);
	if (runs) {
		d = (struct difference){ values[runs / 2], values[margin],
					 values[runs - 1 - margin], false };
		d.detectable = (d.low > 0 || d.high < 0) &&
			       fabs(d.value) > LEAST_DIFFERENCE * MAX(size, 1);
	}
	free(values);
	return d;
}

static double metric_of(const struct job *job, const struct metric *metric, size_t code,
			struct rawpmu_error *reason)
{
	const struct event_list *events = &job->bench.events;
	double counts[EVENTS_MAX], ns = bench_cost(&job->bench, job->codes, code, 0).median;

	for (size_t i = 0; i < events->count; i++)
		counts[i] = bench_cost(&job->bench, job->codes, code, 1 + i).median;
	return metric_evaluate(metric,
			       &(struct readings){ events->events, counts, events->count, ns / 1e9,
						   ns * (double)job->bench.tsc_khz / 1e6 },
			       reason);
}

static void add_figure(struct grid *grid, double value)
{
	grid_add(grid, isnan(value) ? "-" : "%.2f", fabs(value) < 0.005 ? 0 : value);
}

static void add_quantity(struct grid *grid, const struct job *job, size_t number)
{
	struct rawpmu_cost cost = bench_cost(&job->bench, job->codes, 0, number);
	const char *modes = number && !strpbrk(cost.name, ":/") ?
				    modes_name(job->bench.events.events[number - 1].modes) :
				    "";
	struct difference d;

	grid_add(grid, "%s%s%s", cost.name, *modes ? ":" : "", modes);
	for (size_t code = 0; code < job->request.code_count; code++) {
		cost = bench_cost(&job->bench, job->codes, code, number);
		add_figure(grid, cost.min);
		add_figure(grid, cost.median);
		add_figure(grid, cost.spread);
	}
	if (!cost.runs || job->request.code_count == 1) {
		grid_add(grid, "%s", cost.runs ? "" : "not counted: the backend has no counters");
		return;
	}
	d = difference_of(job, number);
	grid_add(grid,
		 d.detectable ? "second is %+.2f (%+.2f to %+.2f)" : "no detectable difference",
		 d.value, d.low, d.high);
}

static void print_results(const struct job *job)
{
	const struct bench *bench = &job->bench;
	bool two = job->request.code_count > 1;
	struct grid grid = { .alignment = two ? "lrrrrrrl" : "lrrrl" };

	printf("One copy is %zu bytes", job->programs[0].snippet.size);
	if (two)
		printf(", and %zu in the second snippet", job->programs[1].snippet.size);
	printf("; %zu and %zu copies, %zu turns; %s backend, CPU %d\n%s runs in %u pass%s; ",
	       job->shape.unroll, 2 * job->shape.unroll, job->shape.loop, bench->backend,
	       bench->catalog.cpu.number, count_cell((int64_t)bench->runs).text, bench->rounds,
	       bench->rounds == 1 ? "" : "es");
	if (bench->flags_known)
		printf("%s more were disturbed, and thrown away\n",
		       count_cell((int64_t)bench->discarded).text);
	else
		printf("this backend cannot tell which were disturbed\n");
	print_lines(stdout, "Note: ", buffer_text(&bench->notes));

	grid_headings(&grid, two ? "|min|median|spread|second: min|median|spread|" :
				   "|min|median|spread|");
	for (size_t number = 0; number <= bench->events.count; number++)
		add_quantity(&grid, job, number);
	for_each_item(metric, bench->metrics.metrics, bench->metrics.count) {
		struct rawpmu_error reason = { 0 };

		grid_add(&grid, "%*s%s", 2 * (int)MAX(metric->level, 1) - 2, "", metric->name);
		for (size_t code = 0; code < job->request.code_count; code++) {
			grid_headings(&grid, "");
			grid_add(&grid, "%s",
				 metric_cell(metric, metric_of(job, metric, code, &reason)).text);
			grid_headings(&grid, "");
		}
		grid_add(&grid, "%s", reason.text);
	}
	putchar('\n');
	grid_print(&grid, stdout, "");
}

static void json_snippet(struct json *json, const struct job *job, size_t code)
{
	const struct bench *bench = &job->bench;

	json_object(json, NULL);
	json_unsigned(json, "bytes", job->programs[code].snippet.size);
	json_array(json, "costs");
	for (size_t number = 0; number <= bench->events.count; number++) {
		struct rawpmu_cost cost = bench_cost(bench, job->codes, code, number);

		json_object(json, NULL);
		json_string(json, "name", cost.name);
		json_string(json, "modes",
			    number ? modes_name(bench->events.events[number - 1].modes) : NULL);
		json_number(json, "min", cost.min);
		json_number(json, "median", cost.median);
		json_number(json, "spread", cost.spread);
		json_close(json);
	}
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < bench->metrics.count; i++) {
		struct rawpmu_error reason = { 0 };

		json_metric_value(json, &bench->metrics.metrics[i],
				  metric_of(job, &bench->metrics.metrics[i], code, &reason),
				  &reason);
	}
	json_close(json);
	json_close(json);
}

static void json_results(const struct job *job)
{
	const struct bench *bench = &job->bench;
	struct json json = { .out = stdout };

	json_object(&json, NULL);
	json_cpu_members(&json, &bench->catalog.cpu);
	json_string(&json, "backend", bench->backend);
	json_lines(&json, "notes", buffer_text(&bench->notes));
	json_unsigned(&json, "unroll", job->shape.unroll);
	json_unsigned(&json, "loop", job->shape.loop);
	json_unsigned(&json, "passes", bench->rounds);
	json_unsigned(&json, "runs", bench->runs);
	json_count(&json, "discarded",
		   bench->flags_known ? (int64_t)bench->discarded : RAWPMU_NO_COUNT);
	json_array(&json, "snippets");
	for (size_t code = 0; code < job->request.code_count; code++)
		json_snippet(&json, job, code);
	json_close(&json);
	json_array(&json, "differences");
	for (size_t number = 0; job->request.code_count > 1 && number <= bench->events.count;
	     number++) {
		struct difference d = difference_of(job, number);

		json_object(&json, NULL);
		json_string(&json, "name", bench_cost(bench, job->codes, 0, number).name);
		json_number(&json, "change", d.value);
		json_number(&json, "low", d.low);
		json_number(&json, "high", d.high);
		json_bool(&json, "detectable", d.detectable);
		json_close(&json);
	}
	json_close(&json);
	json_close(&json);
}

static int work(void *data)
{
	struct job *job = data;
	struct bench *bench = &job->bench;
	struct rawpmu_error error;

	if (bench_run(&job->request, bench, &error))
		die_of(&error);
	if (!bench->metrics.count && bench->events.count && bench->quantities[1].runs &&
	    metric_list_implied(&bench->catalog, bench->events.events, bench->events.count,
				&bench->metrics, &error))
		die_of(&error);
	if (job->json)
		json_results(job);
	else
		print_results(job);
	bench_free(bench);
	return STATUS_DONE;
}

struct sources {
	const char *code, *file, *init, *second, *dump;
	enum syntax syntax;
};

static void build(struct job *job, const struct sources *sources, double seconds)
{
	struct rawpmu_error error;
	char *text = NULL;

	if (!sources->code == !sources->file)
		die(STATUS_USAGE, "give either --asm or --file; see --help");
	if (sources->file && read_text_file(sources->file, SNIPPET_MAX_BYTES, &text, &error))
		die(STATUS_USAGE, "%s", error.text);
	job->programs[0].snippet = assemble(text ? text : sources->code,
					    text ? sources->file : "--asm", sources->syntax,
					    seconds);
	free(text);
	if (sources->second)
		job->programs[1].snippet =
			assemble(sources->second, "--compare", sources->syntax, seconds);
	if (sources->init)
		job->shape.init = assemble(sources->init, "--init", sources->syntax, seconds);
	job->request.code_count = 1 + !!sources->second;
	for (size_t i = 0; i < job->request.code_count; i++)
		job->codes[i] = program_build(&job->programs[i], &job->shape);
	if (sources->dump) {
		struct output output = output_open(sources->dump);
		const struct function *function = job->programs[0].functions;

		fwrite(function->body, 1, function->end - function->body, output.out);
		output_close(&output);
	}
}

enum {
	OPTION_ASM = FIRST_LONG_OPTION,
	OPTION_FILE,
	OPTION_INIT,
	OPTION_COMPARE,
	OPTION_SYNTAX,
	OPTION_TOPDOWN,
	OPTION_LEVEL,
	OPTION_UNROLL,
	OPTION_LOOP,
	OPTION_ALIGN,
	OPTION_RUNS,
	OPTION_COLD,
	OPTION_CPU,
	OPTION_TIMEOUT,
	OPTION_DUMP
};

static const struct option options[] = {
	COMMON_OPTIONS,
	{ "asm", required_argument, NULL, OPTION_ASM },
	{ "file", required_argument, NULL, OPTION_FILE },
	{ "init", required_argument, NULL, OPTION_INIT },
	{ "compare", required_argument, NULL, OPTION_COMPARE },
	{ "syntax", required_argument, NULL, OPTION_SYNTAX },
	{ "event", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	{ "td-level", required_argument, NULL, OPTION_LEVEL },
	{ "unroll", required_argument, NULL, OPTION_UNROLL },
	{ "loop", required_argument, NULL, OPTION_LOOP },
	{ "align", required_argument, NULL, OPTION_ALIGN },
	{ "runs", required_argument, NULL, OPTION_RUNS },
	{ "cold", no_argument, NULL, OPTION_COLD },
	{ "cpu", required_argument, NULL, OPTION_CPU },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "dump-code", required_argument, NULL, OPTION_DUMP },
	{ 0 },
};

static int run(int argc, char **argv)
{
	static struct job job = { .shape.unroll = 100,
				  .request = { job.codes, .runs = BENCH_DEFAULT_RUNS } };
	static char *events, *metrics;
	struct sources sources = { 0 };
	int cpu = last_allowed_cpu(), level = 0;
	double timeout = 2;

	for (int option; (option = next_option(argc, argv, "e:M:", options)) >= 0;) {
		sources.code = option == OPTION_ASM ? optarg : sources.code;
		sources.file = option == OPTION_FILE ? optarg : sources.file;
		sources.init = option == OPTION_INIT ? optarg : sources.init;
		sources.second = option == OPTION_COMPARE ? optarg : sources.second;
		sources.dump = option == OPTION_DUMP ? optarg : sources.dump;
		job.request.before = option == OPTION_COLD ? program_flush : job.request.before;
		job.json |= option == OPTION_JSON;
		if (option == OPTION_SYNTAX && !is_listed("intel,att,at&t", ',', optarg))
			die(STATUS_USAGE, "--syntax takes intel or att, not '%s'", optarg);
		else if (option == OPTION_SYNTAX)
			sources.syntax = same_name(optarg, "intel") ? SYNTAX_INTEL : SYNTAX_ATT;
		else if (option == 'e' || option == 'M')
			add_to_list(option == 'e' ? &events : &metrics, optarg);
		else if (option == OPTION_TOPDOWN || option == OPTION_LEVEL)
			level = option == OPTION_LEVEL ?
					(int)number_option("--td-level", optarg, 1, 3) :
					MAX(level, 1);
		else if (option == OPTION_UNROLL)
			job.shape.unroll = number_option("--unroll", optarg, 1, 1000000);
		else if (option == OPTION_LOOP)
			job.shape.loop = number_option("--loop", optarg, 0, 1000000000) ?: 1;
		else if (option == OPTION_ALIGN)
			job.shape.align = number_option("--align", optarg, 0, 4095);
		else if (option == OPTION_RUNS)
			job.request.runs = number_option("--runs", optarg, 1, 1000000);
		else if (option == OPTION_CPU)
			cpu = (int)number_option("--cpu", optarg, 0, MAX_CPUS - 1);
		else if (option == OPTION_TIMEOUT)
			timeout = seconds_option("--timeout", optarg);
	}
	refuse_extra_arguments(argc, argv);
	add_topdown(&metrics, level);
	job.shape.loop = job.shape.loop ? job.shape.loop : job.request.before ? 1 : 10;
	job.request.events = events;
	job.request.opts = (struct rawpmu_opts){
		.size = sizeof(struct rawpmu_opts), .metrics = metrics, .pin = true, .cpu = cpu
	};
	build(&job, &sources, 5 * timeout);
	if (sysconf(_SC_NPROCESSORS_ONLN) > 1)
		stay_off_cpu(cpu);
	return run_guarded(work, &job, job.programs, job.request.code_count, &job.shape, timeout);
}

const struct command bench_command = { "bench", "the cost of an assembly snippet", help, run };
