// SPDX-License-Identifier: MIT
#include "probe/bench/bench.h"
#include "commands/bench/guard.h"
#include "common/metrics/evaluate.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "options/options.h"
#include "os/avoid_cpu.h"
#include "os/cpu_mask.h"
#include "os/libpfm.h"
#include "os/memory.h"
#include "os/messages.h"
#include "os/output_file.h"
#include "os/visit.h"
#include "view/cpu.h"
#include "view/metric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct {
	const char *code, *file, *init, *second, *dump;
	enum syntax syntax;
	char *events, *metrics;
	bool topdown, cold, json;
	int topdown_level, cpu;
	size_t unroll, align, runs;
	size_t loop; /* 0 until it is given */
	double timeout;
} settings = { .cpu = ANY_CPU, .unroll = 100, .runs = BENCH_DEFAULT_RUNS, .timeout = 2 };

static void take_syntax(const char *name)
{
	if (!is_listed("intel,att,at&t", ',', name))
		die(STATUS_USAGE, "--syntax takes intel or att, not '%s'", name);
	settings.syntax = same_name(name, "intel") ? SYNTAX_INTEL : SYNTAX_ATT;
}

/* No loop is the same as a loop of one turn. */
static void take_loop(const char *turns)
{
	settings.loop = number_option("--loop", turns, 0, 1000000000) ?: 1;
}

static const struct command_option options[] = {
	OPT_TEXT(0, "asm", "CODE", &settings.code,
		 "the snippet, in Intel or AT&T syntax, with ; or new lines"),
	OPT_TEXT(0, "file", "FILE", &settings.file, "the snippet, from a file"),
	OPT_TEXT(0, "init", "CODE", &settings.init, "runs before the copies, and is not counted"),
	OPT_TEXT(0, "compare", "CODE", &settings.second,
		 "a second snippet, whose runs alternate with the first's"),
	OPT_CALL(0, "syntax", "NAME", take_syntax,
		 "intel or att (default: att if it has %reg or $1)"),
	OPT_EVENTS(&settings.events, "any number of events (default: @default)"),
	OPT_METRICS(&settings.metrics,
		    "metrics; --topdown and --td-level 1..3 are short for the top-down ones"),
	OPT_FLAG(0, "topdown", &settings.topdown, NULL),
	OPT_NUMBER(0, "td-level", "N", &settings.topdown_level, 1, 3, NULL),
	OPT_NUMBER(0, "unroll", "N", &settings.unroll, 1, 1000000,
		   "copies in the shorter run (default: 100)"),
	OPT_CALL(0, "loop", "N", take_loop,
		 "turns of a loop around them (default: 10, or 1 with --cold)"),
	OPT_NUMBER(0, "align", "BYTES", &settings.align, 0, 4095,
		   "the first copy's offset from a page boundary (default: 0)"),
	OPT_NUMBER(0, "runs", "N", &settings.runs, 1, 1000000,
		   "clean runs for each pass (default: 101)"),
	OPT_FLAG(0, "cold", &settings.cold,
		 "flush the code and the scratch buffer from the caches before each run"),
	OPT_CPU(&settings.cpu, "where to run (default: the last allowed CPU that is not isolated)"),
	OPT_SECONDS(0, "timeout", &settings.timeout,
		    "for one run (default: 2 s); the assembler gets five times as much"),
	OPT_TEXT(0, "dump-code", "FILE", &settings.dump,
		 "save the shorter run's copies, as machine code"),
	OPT_JSON(&settings.json),
	OPT_END,
};

/* Below this share, a difference can come from where the code happens to lie. */
#define LEAST_DIFFERENCE 0.01

struct job {
	struct program programs[BENCH_MAX_CODES];
	struct rawpmu_code codes[BENCH_MAX_CODES];
	struct bench_request request;
	struct code_layout layout;
	struct bench bench;
};

/* The second snippet's cost less the first's, and its confidence interval. */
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
	       job->layout.unroll, 2 * job->layout.unroll, job->layout.loop, bench->backend,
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
	json_unsigned(&json, "unroll", job->layout.unroll);
	json_unsigned(&json, "loop", job->layout.loop);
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

static int measure_and_print(void *data)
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
	if (settings.json)
		json_results(job);
	else
		print_results(job);
	bench_free(bench);
	return STATUS_DONE;
}

static void build_programs(struct job *job, double seconds)
{
	struct rawpmu_error error;
	char *text = NULL;

	if (!settings.code == !settings.file)
		die(STATUS_USAGE, "give either --asm or --file; see --help");
	if (settings.file && read_text_file(settings.file, SNIPPET_MAX_BYTES, &text, &error))
		die(STATUS_USAGE, "%s", error.text);
	job->programs[0].snippet = assemble(text ? text : settings.code,
					    text ? settings.file : "--asm", settings.syntax,
					    seconds);
	free(text);
	if (settings.second)
		job->programs[1].snippet =
			assemble(settings.second, "--compare", settings.syntax, seconds);
	if (settings.init)
		job->layout.init = assemble(settings.init, "--init", settings.syntax, seconds);
	job->request.code_count = 1 + !!settings.second;
	for (size_t i = 0; i < job->request.code_count; i++)
		job->codes[i] = program_build(&job->programs[i], &job->layout);
	if (settings.dump) {
		struct output output = output_open(settings.dump);
		const struct function *function = job->programs[0].functions;

		fwrite(function->body, 1, function->end - function->body, output.out);
		output_close(&output);
	}
}

static int run(char **arguments)
{
	static struct job job;
	struct cpu_mask allowed = allowed_cpus(), others = without_isolated(&allowed);
	int cpu = settings.cpu == ANY_CPU ? default_cpu() : settings.cpu;
	SCOPED_TEXT(events, settings.events ? encode_libpfm_names_here(settings.events) : NULL);

	refuse_arguments(arguments);
	add_topdown(&settings.metrics, MAX(settings.topdown_level, settings.topdown));
	job.layout = (struct code_layout){
		.unroll = settings.unroll,
		.loop = settings.loop ?: (settings.cold ? 1 : 10),
		.align = settings.align,
	};
	job.request = (struct bench_request){
		.codes = job.codes,
		.runs = settings.runs,
		.events = events,
		.opts = { .size = sizeof(struct rawpmu_opts),
			  .metrics = settings.metrics,
			  .pin = true,
			  .cpu = cpu },
		.before = settings.cold ? program_flush : NULL,
	};
	build_programs(&job, 5 * settings.timeout);
	refuse_starved_cpu(cpu);
	/* This process only waits, so it stays unless it has an ordinary CPU to go to. */
	CPU_CLR_S(cpu, sizeof(others), others.sets);
	if (mask_last(&others) != ANY_CPU)
		stay_off_cpu(cpu);
	return run_guarded(measure_and_print, &job, job.programs, job.request.code_count,
			   &job.layout, settings.timeout);
}

const struct command bench_command = {
	.name = "bench",
	.summary = "the cost of an assembly snippet",
	.usage =
		"rawpmu bench (--asm CODE | --file FILE) [--init CODE] [--compare CODE] [OPTION...]",
	.description = "The cost of one copy of an assembly snippet: a run of 2N copies less a run "
		       "of N, over N.",
	.options = options,
	.epilogue =
		"r14 points to the middle of 1 MiB of scratch memory, and rsi and rdi a quarter from its ends. The\n"
		"other general registers start at 0. Only rsp is reserved: it must end as it began.",
	.help_column = 23,
	.run = run,
};
