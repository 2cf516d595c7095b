// SPDX-License-Identifier: MIT
/*
 * Measures a case of <rawpmu/bench.h>. A short body is repeated, and a run is 2N copies less N. A
 * body that is long, cold or in need of a set-up is executed once, and an empty window subtracted.
 */
#include "probe/bench/bench.h"
#include "probe/session/options.h"
#include "probe/session/session.h"
#include "probe/session/typical.h"
#include "common/support/affinity.h"
#include "common/support/median.h"
#include "common/support/text.h"

#include <math.h>
#include <rawpmu/case.h>
#include <stdlib.h>
#include <string.h>

enum {
	WINDOW_NS = 10000, /* long beside the TSC's step, and short beside the timer's period */
	MOST_TURNS = 1 << 14, /* fills the window even if a turn takes one cycle */
	REPEATED_RUNS = 201,
	LEAST_RUNS = 5,
	SPARE_DISCARDS = 3,
	FEW_STEPS = 4,
	FIXED_POINT = 1 << 16, /* typical_value() takes integers */
};

/* The two windows of a run, as indexes of bench_quantity.per_copy. */
enum { SHORTER, LONGER, LENGTHS };

/* The least that any work takes: one copy in a loop, and one execution between fences. */
#define LEAST_REPEATED_NS 0.05
#define LEAST_SINGLE_NS 0.5

struct job {
	struct bench_request request; /* first, so that it leads measure_round() to the job */
	struct rawpmu_case_ given;
	struct bench bench;
	struct wiper wiper;
	cpu_set_t affinity[AFFINITY_SETS];
	uint64_t turns; /* 0 if a run is a single execution */
	uint32_t disturbed; /* the disturbed runs that were kept */
	double step_ns;
};

static double monotonic_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void repeat_once(void *data)
{
	const struct job *job = data;

	job->given.repeat(job->given.data, job->turns, false);
}

static void repeat_twice(void *data)
{
	const struct job *job = data;

	job->given.repeat(job->given.data, job->turns, true);
}

static unsigned int measure_length(struct job *job, struct window *window, int length,
				   double *values)
{
	void (*repeat)(void *) = length == LONGER ? repeat_twice : repeat_once;

	if (!job->turns)
		return measure_call(window, length == LONGER ? job->given.single : job->given.empty,
				    job->given.data, values);
	/* The other length has just trained the branch predictor. */
	measure_call(window, repeat, job, values);
	return measure_call(window, repeat, job, values);
}

/* It tries a few times, since the first may initialise something and any may be interrupted. */
static bool fills_window(struct job *job, struct window *window, int length)
{
	double values[1 + RAWPMU_MAX_COUNTERS];

	for (int attempt = 0; attempt < 3; attempt++) {
		measure_length(job, window, length, values);
		if (values[0] < WINDOW_NS)
			return false;
	}
	return true;
}

/* This also gets lazy binding and the first touches of pages out of the way. */
static void choose_turns(struct job *job, struct window *window)
{
	if (fills_window(job, window, LONGER) || !job->given.repeat || job->given.cold)
		return;
	for (job->turns = 1; job->turns < MOST_TURNS && !fills_window(job, window, SHORTER);)
		job->turns *= 2;
}

static void add_run(struct bench_quantity *quantity, double shorter, double longer)
{
	if (isnan(shorter) || isnan(longer))
		return;
	quantity->per_copy[SHORTER][quantity->runs] = shorter;
	quantity->per_copy[LONGER][quantity->runs++] = longer;
	quantity->moved |= shorter || longer;
}

/*
 * A disturbed run is discarded, unless most are: a body may fault, sleep or outlast the timer's
 * period in every execution, and that is then a part of its cost.
 */
static int measure_round(const struct bench_request *request, struct bench *bench,
			 const struct bench_round *round, struct window *window,
			 struct rawpmu_error *error)
{
	struct job *job = (struct job *)request;
	const struct session *s = window->pmu->session;
	double values[LENGTHS][1 + RAWPMU_MAX_COUNTERS];
	size_t runs = 0, disturbed = 0, discarded = 0;
	double deadline;

	job->step_ns = (double)s->tsc_step * 1e6 / (double)s->tsc_khz;
	if (!bench->rounds) {
		choose_turns(job, window);
		if (job->given.cold && wiper_open(&job->wiper, error))
			return -error->code;
	}
	window->wiper = job->given.cold ? &job->wiper : NULL;
	deadline = monotonic_seconds() + job->given.seconds;
	while (runs < (job->turns ? REPEATED_RUNS : request->runs) &&
	       (runs < LEAST_RUNS || monotonic_seconds() < deadline)) {
		unsigned int flags = measure_length(job, window, SHORTER, values[SHORTER]);

		flags |= measure_length(job, window, LONGER, values[LONGER]);
		if (flags && discarded < runs - disturbed + SPARE_DISCARDS) {
			discarded++;
			continue;
		}
		runs++;
		disturbed += !!flags;
		if (!bench->rounds)
			add_run(bench->quantities, values[SHORTER][0], values[LONGER][0]);
		for (size_t i = 0; i < s->counters.count; i++)
			add_run(&bench->quantities[round->quantities[i]], values[SHORTER][1 + i],
				values[LONGER][1 + i]);
	}
	bench->runs += runs;
	bench->discarded += discarded;
	job->disturbed += disturbed;
	return 0;
}

static uint64_t copies_of(const struct job *job)
{
	return job->turns ? job->turns * RAWPMU_TURN_COPIES_ : 1;
}

/* @step is the least difference that the values can show. @samples is room for @count. */
static struct rawpmu_figure_ figures_of(const double *values, size_t count, double step,
					int64_t *samples)
{
	struct rawpmu_figure_ figure = { 0 };
	size_t lower = count / 4, upper = 3 * count / 4;

	for (size_t i = 0; i < count; i++) {
		samples[i] = (int64_t)(values[i] * FIXED_POINT);
		figure.mean += values[i] / (double)count;
	}
	figure.typical =
		(double)typical_value(samples, count, (uint64_t)(step * FIXED_POINT)) / FIXED_POINT;
	figure.median = (double)median(samples, count) / FIXED_POINT;
	figure.spread = (double)(samples[upper] - samples[lower]) / FIXED_POINT;
	return figure;
}

/*
 * A repeated run loses its own shorter window, which saw the same speed of the CPU. A single
 * execution loses the typical empty window, since its own would only add noise.
 */
static struct rawpmu_figure_ summarise(const struct job *job, struct bench_quantity *quantity,
				       double step, int64_t *samples)
{
	double *shorter = quantity->per_copy[SHORTER], *longer = quantity->per_copy[LONGER];
	struct rawpmu_figure_ of_shorter = figures_of(shorter, quantity->runs, step, samples);
	struct rawpmu_figure_ of_longer = figures_of(longer, quantity->runs, step, samples), figure;
	double copies = (double)copies_of(job), rare;

	for (size_t i = 0; i < quantity->runs; i++)
		longer[i] = (longer[i] - (job->turns ? shorter[i] : of_shorter.typical)) / copies;
	figure = figures_of(longer, quantity->runs, step / copies, samples);
	/* A rare cost in either window is shared among the 3N copies, and is never subtracted. */
	rare = of_shorter.mean - of_shorter.typical + of_longer.mean - of_longer.typical;
	if (job->turns)
		figure.mean = figure.typical + rare / (3 * copies);
	return figure;
}

/* A count of instructions tells for certain, and a time only suggests it. */
static bool looks_empty(const struct job *job, const struct rawpmu_outcome_ *outcome)
{
	for (size_t i = 1; i < outcome->count; i++)
		if (same_name(outcome->figures[i].name, "instructions"))
			return outcome->figures[i].mean < 0.5;
	if (job->turns)
		return outcome->figures->typical < LEAST_REPEATED_NS;
	/* The second term is about three standard errors. */
	return outcome->figures->typical < LEAST_SINGLE_NS ||
	       outcome->figures->typical * outcome->figures->typical * outcome->runs <
		       10 * outcome->figures->spread * outcome->figures->spread;
}

static void add_caveats(const struct job *job, const struct rawpmu_outcome_ *outcome,
			struct buffer *caveats)
{
	const struct rawpmu_figure_ *ns = outcome->figures;

	if (looks_empty(job, outcome))
		buffer_add_note(caveats,
				"this cannot be told from an empty body, so it may have been "
				"optimised away: return its result, or use rawpmu_keep()");
	if (job->disturbed)
		buffer_add_note(caveats,
				"too many runs had an interrupt, a page fault or a context "
				"switch, so such runs were kept, and their cost is included");
	else if (job->bench.discarded > SPARE_DISCARDS + job->bench.runs / 10)
		buffer_add_note(caveats, "over a tenth of the runs were disturbed and discarded; "
					 "if the body caused that, its cost is missing");
	if (!job->turns && job->step_ns > 2 && ns->typical < FEW_STEPS * job->step_ns)
		buffer_add_note(
			caveats,
			"one execution is below or near the clock's step of %.0f ns, so the "
			"median and the spread are coarse; ns and the mean are not",
			job->step_ns);
	else if (ns->typical > 1 && ns->spread > ns->typical / 2)
		buffer_add_note(caveats, "the runs vary by more than half of their time");
}

static void add_notes(struct job *job)
{
	struct bench *bench = &job->bench;

	if (!strcmp(bench->backend, "time") && bench->events.count)
		buffer_add_note(&bench->notes, "there are no counters, so only time was measured");
	if (!(bench->flags_known & RAWPMU_INTERRUPTED))
		buffer_add_note(&bench->notes,
				"this backend cannot see interrupts%s, so they are in the mean",
				bench->flags_known ? " or page faults" :
						     ", page faults or context switches");
}

static int describe(struct job *job, struct rawpmu_outcome_ *outcome, struct rawpmu_error *error)
{
	const struct bench *bench = &job->bench;
	SCOPED_BUFFER(caveats);
	int64_t *samples;

	if (!bench->quantities->runs)
		return fail(error, EAGAIN, "no run could be timed");
	samples = calloc(job->request.runs, sizeof(*samples));
	if (!samples)
		return out_of_memory(error);
	outcome->copies = copies_of(job);
	outcome->runs = bench->quantities->runs;
	outcome->discarded = bench->discarded;
	outcome->count = 0;
	for (size_t q = 0; q <= bench->events.count; q++) {
		const char *name = q ? bench->events.events[q - 1].name : "ns";
		struct rawpmu_figure_ *figure = &outcome->figures[outcome->count];

		if (bench->quantities[q].runs && outcome->count < RAWPMU_CASE_FIGURES_) {
			*figure = summarise(job, &bench->quantities[q], q ? 1 : job->step_ns,
					    samples);
			copy_text(figure->name, sizeof(figure->name), name);
			outcome->count++;
		} else if (strcmp(bench->backend, "time") != 0) {
			buffer_add_note(&caveats, "some events are left out: %s",
					bench->quantities[q].runs ?
						"the limit is 64" :
						"in every run the thread lost its counters");
		}
	}
	free(samples);
	add_caveats(job, outcome, &caveats);
	add_notes(job);
	copy_text(outcome->backend, sizeof(outcome->backend), bench->backend);
	copy_text(outcome->notes, sizeof(outcome->notes), buffer_text(&bench->notes));
	copy_text(outcome->caveats, sizeof(outcome->caveats), buffer_text(&caveats));
	return caveats.failed || bench->notes.failed ? out_of_memory(error) : 0;
}

static void release(const struct bench_request *request)
{
	struct job *job = (struct job *)request;

	wiper_close(&job->wiper);
	sched_setaffinity(0, sizeof(job->affinity), job->affinity);
}

int rawpmu_case_run_(const struct rawpmu_case_ *given, struct rawpmu_outcome_ *outcome,
		     struct rawpmu_error *error)
{
	struct job job = { 0 };
	int result = read_options(given, &job.given, sizeof(job.given), "rawpmu_case_", error);

	if (result)
		return -1;
	job.request = (struct bench_request){
		.code_count = LENGTHS,
		.runs = MOST_SAMPLES,
		.events = job.given.events,
		.opts = { .size = sizeof(struct rawpmu_opts), .pin = true, .cpu = job.given.cpu },
		.measure = measure_round,
		.release = release,
	};
	sched_getaffinity(0, sizeof(job.affinity), job.affinity);
	result = bench_run(&job.request, &job.bench, error);
	if (!result)
		result = describe(&job, outcome, error);
	bench_free(&job.bench);
	release(&job.request);
	return result ? -1 : 0;
}
