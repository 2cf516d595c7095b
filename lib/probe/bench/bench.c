// SPDX-License-Identifier: MIT
#include "probe/bench/bench.h"
#include "probe/backends/witness.h"
#include "probe/session/options.h"
#include "probe/session/session.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/placement/clash.h"
#include "common/placement/excess.h"
#include "common/placement/search.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP = 10, MOST_DISCARDS_PER_RUN = 10, LEAST_CLEAN_RUNS = 3 };

/* For each code, and for N and 2N copies: nanoseconds, and then each counter. */
typedef double run_values[BENCH_MAX_CODES][2][1 + RAWPMU_MAX_COUNTERS];

/*
 * Returns whether the run was undisturbed. Each function is called twice and the first result
 * dropped, since the function before it has displaced it from the branch predictors.
 */
static bool run_once(const struct bench_request *request, struct window *window, run_values values)
{
	unsigned int flags = 0;

	for (size_t c = 0; c < request->code_count; c++) {
		const struct rawpmu_code *code = &request->codes[c];

		for (int twice = 0; twice < 2; twice++) {
			measure_call(window, twice ? code->twice : code->once, code->data,
				     values[c][twice]);
			if (request->before)
				request->before(code->data);
			flags |= measure_call(window, twice ? code->twice : code->once, code->data,
					      values[c][twice]);
		}
	}
	return !flags;
}

static void add_run(const struct bench_request *request, struct bench_quantity *quantity,
		    run_values values, size_t slot)
{
	for (size_t c = 0; c < request->code_count; c++) {
		quantity->per_copy[c][quantity->runs] = (values[c][1][slot] - values[c][0][slot]) /
							(double)request->codes[c].copies;
		quantity->moved |= values[c][0][slot] || values[c][1][slot];
		for (int twice = 0; twice < 2; twice++)
			if (!quantity->runs || values[c][twice][slot] < quantity->least[c][twice])
				quantity->least[c][twice] = values[c][twice][slot];
	}
	quantity->runs++;
}

static int measure_codes(const struct bench_request *request, struct bench *bench,
			 const struct bench_round *round, struct window *window,
			 struct rawpmu_error *error)
{
	size_t counters = window->pmu->session->counters.count, clean = 0, discarded = 0;
	run_values values = { 0 };

	for (int i = 0; i < WARM_UP; i++)
		run_once(request, window, values);
	while (clean < request->runs && discarded < MOST_DISCARDS_PER_RUN * request->runs) {
		if (!run_once(request, window, values)) {
			discarded++;
			continue;
		}
		clean++;
		if (!bench->rounds)
			add_run(request, bench->quantities, values, 0);
		for (size_t i = 0; i < counters; i++)
			add_run(request, &bench->quantities[round->quantities[i]], values, 1 + i);
	}
	for (size_t i = 0; i < counters; i++)
		bench->quantities[round->quantities[i]].discarded = discarded;
	if (!bench->rounds)
		bench->quantities->discarded = discarded;
	bench->runs += clean;
	bench->discarded += discarded;
	if (clean >= MIN(LEAST_CLEAN_RUNS, request->runs))
		return 0;
	return fail(error, EAGAIN,
		    "%zu of %zu runs were disturbed: the code faults, sleeps or runs for longer "
		    "than the time between "
		    "interrupts. Use fewer copies, or an isolated CPU",
		    discarded, clean + discarded);
}

/* What the frames between bench_run() and the user's code hold. */
struct holdings {
	struct window window; /* first, so that it leads release_holdings() to the rest */
	const struct bench_request *request;
	struct bench *bench;
};

static void release_holdings(struct window *window)
{
	const struct holdings *held = (const struct holdings *)window;

	session_close(window->pmu->session);
	bench_free(held->bench);
	if (held->request->release)
		held->request->release(held->request);
}

static int measure(const struct bench_request *request, struct bench *bench,
		   const struct bench_round *round, const struct rawpmu *pmu,
		   struct rawpmu_error *error)
{
	struct holdings held = { { .pmu = pmu, .release = release_holdings }, request, bench };
	int result = window_attach(&held.window, error);

	if (result)
		return result;
	result = (request->measure ?: measure_codes)(request, bench, round, &held.window, error);
	window_detach();
	bench->rounds++;
	return result;
}

/* If the NMI watchdog or firmware holds a counter that the round needs, it is split in two. */
static int run_round(const struct bench_request *request, struct bench *bench,
		     const struct bench_round *round, struct rawpmu_error *error)
{
	struct rawpmu_opts opts = request->opts;
	struct bench_round half = *round;
	struct rawpmu *pmu;
	int result;

	opts.backend = bench->backend;
	opts.metrics = NULL;
	pmu = session_open(NULL, &round->events, &opts, error);
	if (pmu) {
		result = measure(request, bench, round, pmu, error);
		session_close(pmu->session);
		return result;
	}
	if (round->events.count < 2 || (error->code != ENOSPC && error->code != EBUSY))
		return error->code ? -error->code : -EIO;
	half.events.count /= 2;
	result = run_round(request, bench, &half, error);
	memmove(half.quantities, half.quantities + half.events.count,
		sizeof(half.quantities) - half.events.count * sizeof(size_t));
	half.events = (struct event_list){ half.events.events + half.events.count,
					   round->events.count - half.events.count, 0 };
	return result ? result : run_round(request, bench, &half, error);
}

/* Each round's session has checked its counters, but that cannot show a filter. */
static void note_doubtful_zeros(struct bench *bench)
{
	const struct cpu *cpu = &bench->catalog.cpu;

	for (size_t i = 0; i < bench->events.count; i++) {
		const struct event *event = &bench->events.events[i];

		if (!bench->quantities[1 + i].moved &&
		    (may_filter_events(cpu) || (event->fixed >= 0 && !least_count(cpu, event))))
			buffer_add_note(&bench->notes, "%s counted nothing, and %s", event->name,
					doubt_about_zero(cpu));
	}
}

static int run_rounds(const struct bench_request *request, struct bench *bench,
		      const struct counter_set *set, struct rawpmu_error *error)
{
	struct event events[RAWPMU_MAX_COUNTERS];
	struct assignment assignments[EVENTS_MAX];
	int rounds = place_or_explain(&bench->events, set, EVENTS_MAX, assignments, error),
	    result = MIN(rounds, 0);

	for (int number = 0; number < rounds && !result; number++) {
		struct bench_round round = { .events.events = events };

		for (size_t i = 0;
		     i < bench->events.count && round.events.count < RAWPMU_MAX_COUNTERS; i++) {
			if ((int)assignments[i].round != number)
				continue;
			events[round.events.count] = bench->events.events[i];
			events[round.events.count].preset = 0;
			round.quantities[round.events.count++] = 1 + i;
		}
		result = run_round(request, bench, &round, error);
	}
	if (!result)
		note_doubtful_zeros(bench);
	return result || !bench->notes.failed ? result : out_of_memory(error);
}

/* Opens a trial session, which finds the backend for every round and pins the thread if asked. */
static int choose_backend(const struct bench_request *request, struct bench *bench,
			  struct counter_set *set, struct rawpmu_error *error)
{
	struct rawpmu_opts opts = request->opts;
	const struct session *s;
	struct rawpmu *pmu;

	opts.metrics = NULL;
	pmu = session_open("instructions", NULL, &opts, error);
	if (!pmu)
		return error->code ? -error->code : -EIO;
	s = pmu->session;
	catalog_init(&bench->catalog, &s->catalog.cpu);
	bench->backend = s->backend->name;
	bench->flags_known = s->counters.flags_known;
	bench->tsc_khz = s->tsc_khz;
	buffer_add(&bench->notes, "%s", notes_text(&s->notes));
	*set = s->counters.count ?
		       module_counters(&s->catalog.cpu, opts.flags & RAWPMU_OPT_ALL_COUNTERS) :
		       (struct counter_set){ 0 };
	set->no_kernel = !(s->counters.claim.features & RAWPMU_FEATURE_KERNEL_MODE);
	session_close(pmu->session);
	return 0;
}

static bool allocate_quantities(const struct bench_request *request, struct bench *bench)
{
	bench->quantities = calloc(1 + bench->events.count, sizeof(*bench->quantities));
	for (size_t q = 0; bench->quantities && q <= bench->events.count; q++)
		for (size_t c = 0; c < request->code_count; c++)
			if (!(bench->quantities[q].per_copy[c] =
				      calloc(request->runs, sizeof(double))))
				return false;
	return bench->quantities;
}

int bench_run(const struct bench_request *request, struct bench *bench, struct rawpmu_error *error)
{
	const char *events = request->events	   ? request->events :
			     request->opts.metrics ? "cycles" :
						     "@default";
	struct counter_set set;
	int result;

	*bench = (struct bench){ 0 };
	result = choose_backend(request, bench, &set, error);
	if (!result)
		result =
			event_list_parse(&bench->catalog, events, MODE_USER, &bench->events, error);
	if (!result && request->opts.metrics)
		result = metric_list_parse(&bench->catalog, request->opts.metrics, &bench->metrics,
					   error);
	if (!result)
		result = metric_list_add_inputs(&bench->metrics, MODE_USER, &bench->events, error);
	if (result)
		return result;
	if (set.gp) {
		place_drop_excess(&bench->events, &set, NULL);
		add_event_caveats(&bench->catalog.cpu, bench->events.events, bench->events.count,
				  &bench->notes);
		add_metric_caveats(&bench->metrics, &bench->notes);
	}
	if (bench->notes.failed || !allocate_quantities(request, bench))
		return out_of_memory(error);
	if (set.gp && bench->events.count)
		return run_rounds(request, bench, &set, error);
	/* With no events only time is measured, and perf cannot open a session for that. */
	if (!strcmp(bench->backend, "perf"))
		bench->backend = "time";
	return run_round(request, bench, &(struct bench_round){ 0 }, error);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

void sort_doubles(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
}

/*
 * The minimum is the difference of the fastest runs: the smallest difference is only lucky noise.
 * One lucky short run would put it above the median, which then stands in for it.
 */
struct rawpmu_cost bench_cost(const struct bench *bench, const struct rawpmu_code *codes,
			      size_t code, size_t number)
{
	const struct bench_quantity *quantity = &bench->quantities[number];
	struct rawpmu_cost cost = { "ns", NAN, NAN, NAN, quantity->runs, quantity->discarded };
	double *sorted = quantity->runs ? calloc(quantity->runs, sizeof(*sorted)) : NULL;

	if (number)
		copy_text(cost.name, sizeof(cost.name), bench->events.events[number - 1].name);
	if (!sorted)
		return cost;
	memcpy(sorted, quantity->per_copy[code], quantity->runs * sizeof(*sorted));
	sort_doubles(sorted, quantity->runs);
	cost.min =
		(quantity->least[code][1] - quantity->least[code][0]) / (double)codes[code].copies;
	cost.median = sorted[quantity->runs / 2];
	cost.min = MIN(cost.min, cost.median);
	cost.spread = sorted[3 * quantity->runs / 4] - sorted[quantity->runs / 4];
	free(sorted);
	return cost;
}

void bench_free(struct bench *bench)
{
	for (size_t q = 0; bench->quantities && q <= bench->events.count; q++)
		for (size_t c = 0; c < BENCH_MAX_CODES; c++)
			free(bench->quantities[q].per_copy[c]);
	free(bench->quantities);
	buffer_free(&bench->notes);
	metric_list_free(&bench->metrics);
	event_list_free(&bench->events);
	catalog_free(&bench->catalog);
}

int rawpmu_bench(const struct rawpmu_code *code, const char *events, const struct rawpmu_opts *opts,
		 struct rawpmu_cost *costs, unsigned int size, struct rawpmu_error *error)
{
	struct bench_request request = {
		.codes = code,
		.code_count = 1,
		.runs = BENCH_DEFAULT_RUNS,
		.events = events,
	};
	struct rawpmu_error unwanted;
	struct bench bench;
	int count = -1;

	error = error ? error : &unwanted;
	if (read_options(opts, &request.opts, sizeof(request.opts), "rawpmu_opts", error))
		return -1;
	if (!code || !code->once || !code->twice || !code->copies) {
		set_error(error, EINVAL, "there is no code: define it with RAWPMU_CODE()");
		return -1;
	}
	request.opts.size = sizeof(request.opts);
	if (!bench_run(&request, &bench, error))
		count = 1 + (int)bench.events.count;
	for (int i = 0; i < count && i < (int)size; i++)
		costs[i] = bench_cost(&bench, code, 0, i);
	bench_free(&bench);
	return count;
}
