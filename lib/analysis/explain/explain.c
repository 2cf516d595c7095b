// SPDX-License-Identifier: MIT
/*
 * The capture is read for the percentiles, for the tail's medians, and for a sample of its passes.
 * All the rest works on that sample, so its time and memory do not grow with the capture.
 */
#include "analysis/explain/explain.h"
#include "analysis/patterns/find.h"
#include "common/support/array.h"

#include <stdlib.h>
#include <string.h>

#define SMALLEST_TAIL 1.2 /* A tail starts at least this many times above the median, */
#define SMALLEST_FAR_TAIL 2 /* or this many, if it is far from p99.9. */
#define HIDING_SHARE 0.2 /* A warm-up with this much of the tail may hide another. */
#define FAST_END 0.2 /* The part of a drifting run that shows what is ordinary. */
#define FAR_SLOWER 4 /* A narrower tail has at least this many times the extra time. */
#define CLEARER 1.5 /* A wider tail tells a pattern if its share is this much larger. */

enum { TSC_GRAIN_NS = 10 };
/* Indexes into the percentiles below. */
enum { AT_P90 = 1, AT_P99_9 = 7, AT_ASKED = 12, PERCENTILES };

static const percentile_t percentiles[AT_ASKED] = {
	PERCENTILE(50),	   PERCENTILE(90),    PERCENTILE(95),	 PERCENTILE(98),
	PERCENTILE(99),	   PERCENTILE(99.5),  PERCENTILE(99.8),	 PERCENTILE(99.9),
	PERCENTILE(99.95), PERCENTILE(99.98), PERCENTILE(99.99), PERCENTILE(99.999),
};

static bool has_enough(percentile_t percentile, uint64_t count)
{
	return count && count - rank_of(percentile, count) + 1 >= LEAST_TAIL_PASSES;
}

static bool is_tail(const struct series *ns, size_t at, double times_median)
{
	return (double)ns->percentiles[at] >=
	       times_median * (double)MAX(ns->percentiles[AT_MEDIAN], 0) + TSC_GRAIN_NS;
}

/* Slow passes that are rarer than one in a thousand are a tail too. */
static size_t choose_percentile(const struct series *ns)
{
	size_t at = AT_P99_9;

	while (at > AT_P90 && !has_enough(percentiles[at], ns->count))
		at--;
	if (is_tail(ns, at, SMALLEST_TAIL))
		return at;
	for (size_t far = AT_P99_9 + 1; far < AT_ASKED && has_enough(percentiles[far], ns->count);
	     far++)
		if (is_tail(ns, far, far == AT_P99_9 + 1 ? SMALLEST_TAIL : SMALLEST_FAR_TAIL))
			return far;
	return at;
}

/* Fills in the typical pass and the tail's start. The verdict is UNEXPLAINED if there is a tail. */
static int find_tail(const struct selection *selection, percentile_t asked, struct explanation *e,
		     struct rawpmu_error *error)
{
	static const bool time_alone[MAX_ROWS * MAX_COLUMNS] = { true };
	struct summary_request request = { .percentile_count = PERCENTILES,
					   .only_of_time = PERCENTILES - 1,
					   .wanted = selection->skipped ? time_alone : NULL };
	const struct series *ns;
	size_t at;
	int result;

	memcpy(request.percentiles, percentiles, sizeof(percentiles));
	request.percentiles[AT_ASKED] = asked;
	result = summarise(selection, &request, &e->typical, error);
	if (result)
		return result;
	ns = e->typical.series;
	at = asked ? AT_ASKED : choose_percentile(ns);
	e->percentile = request.percentiles[at];
	e->threshold_ns = ns->percentiles[at];
	e->verdict = !has_enough(e->percentile, ns->count) ? TAIL_TOO_FEW :
		     is_tail(ns, at, SMALLEST_TAIL)	   ? TAIL_UNEXPLAINED :
							     TAIL_NONE;
	return 0;
}

static int sample_from(const struct selection *selection, const struct explanation *e,
		       int64_t tail_ns, struct pass_sample *sample, struct rawpmu_error *error)
{
	const int64_t *ns = e->typical.series->percentiles;

	return take_sample(selection, &e->typical,
			   &(struct sample_limits){ ns[AT_MEDIAN], ns[AT_P90], tail_ns }, sample,
			   error);
}

static int sample_tail(const struct selection *selection, struct explanation *e,
		       struct pass_sample *sample, struct rawpmu_error *error)
{
	struct selection tail = *selection;
	int result;

	tail.least_ns = e->threshold_ns;
	result = summarise(&tail,
			   &(struct summary_request){ { PERCENTILE(50) }, .percentile_count = 1 },
			   &e->tail, error);
	if (!result)
		result = sample_from(selection, e, e->threshold_ns, sample, error);
	if (!result)
		result = compare_topdown(sample, &e->topdown, error);
	return result ? result : find_patterns(sample, &e->patterns, error);
}

/* Everyday variation is no rival to a cause, unless it leaves the cause little. */
static enum verdict verdict_of(const struct findings *findings)
{
	double explained = explained_share(findings);

	return explained > findings->uncounted && explained >= 0.3 ? TAIL_EXPLAINED :
								     TAIL_UNEXPLAINED;
}

/* Where all the passes drift, only those at the fast end show what is ordinary. */
static void keep_to_fast_end(struct pass_sample *sample, const struct pattern *drift)
{
	for (size_t i = 0; drift && drift->drift.of_all && i < sample->count; i++) {
		double progress = run_progress(&sample->passes[i]);

		sample->passes[i].at_random &= (drift->drift.late ? progress : 1 - progress) <
					       FAST_END;
	}
}

static int explain_once(const struct selection *selection, percentile_t asked,
			struct explanation *e, struct rawpmu_error *error)
{
	struct pass_sample *sample = calloc(1, sizeof(*sample));
	int result = sample ? find_tail(selection, asked, e, error) : out_of_memory(error);

	if (!result && e->verdict == TAIL_UNEXPLAINED) {
		const struct pattern *warm_up;

		result = sample_tail(selection, e, sample, error);
		warm_up = pattern_of(&e->patterns, PATTERN_WARM_UP);
		keep_to_fast_end(sample, pattern_of(&e->patterns, PATTERN_DRIFT));
		if (!result)
			result = attribute(sample, warm_up ? warm_up->warm_up.passes : 0, &e->why,
					   error);
		e->verdict = verdict_of(&e->why.findings);
	}
	if (sample)
		sample_free(sample);
	free(sample);
	return result;
}

/* Makes @e the explanation of the steady tail, but with the typical pass and warm-up of the whole.
 */
static void prefer_steady(struct explanation *e, struct explanation *steady)
{
	struct pattern warm_up = *pattern_of(&e->patterns, PATTERN_WARM_UP);
	struct summary unwanted[] = { steady->typical, e->tail };

	steady->typical = e->typical;
	steady->why.warm_up = e->why.warm_up;
	steady->set_aside = warm_up.warm_up.settled;
	remove_pattern(&steady->patterns, PATTERN_WARM_UP);
	add_pattern(&steady->patterns, &warm_up);
	*e = *steady;
	steady->typical = unwanted[0];
	steady->tail = unwanted[1];
}

static int look_past_warm_up(const struct selection *selection, percentile_t asked,
			     struct explanation *e, struct rawpmu_error *error)
{
	const struct pattern *warm_up = pattern_of(&e->patterns, PATTERN_WARM_UP);
	struct selection later = *selection;
	struct explanation *steady;
	int result;

	if (!warm_up || warm_up->share < HIDING_SHARE || selection->source)
		return 0;
	steady = calloc(1, sizeof(*steady));
	if (!steady)
		return out_of_memory(error);
	later.skipped = warm_up->warm_up.settled;
	result = explain_once(&later, asked, steady, error);
	if (!result && steady->tail.passes && !is_everyday_tail(steady))
		prefer_steady(e, steady);
	explanation_free(steady);
	free(steady);
	return result;
}

/* A tick can hide another period, but a whole fraction of it is most likely the tick again. */
static bool hides_period(const struct pattern *known, const struct pattern *pattern)
{
	double times = known->period.length / pattern->period.length;

	return known->period.tick_hz && !pattern->period.tick_hz &&
	       (pattern->period.in_passes || pattern->share > 0.75 ||
		fabs(times - round(times)) > 0.02 * times);
}

/* In another tail, bursts and a change in the typical pass are mostly the host's. */
static bool is_news(const struct patterns *known, const struct pattern *pattern)
{
	if (pattern->kind == PATTERN_BURST ||
	    (pattern->kind == PATTERN_DRIFT && pattern->drift.of_all))
		return false;
	for_each_item(other, known->list, known->count)
		if (other->kind == pattern->kind &&
		    !(other->kind == PATTERN_PERIODIC && hides_period(other, pattern)))
			return false;
	return true;
}

static int search_other_tail(const struct selection *selection, size_t at, struct explanation *e,
			     struct rawpmu_error *error)
{
	struct pass_sample *sample = calloc(1, sizeof(*sample));
	struct selection later = *selection;
	struct patterns found;
	int result;

	if (!sample)
		return out_of_memory(error);
	later.skipped = e->set_aside;
	result = sample_from(&later, e, e->typical.series->percentiles[at], sample, error);
	if (!result)
		result = find_patterns(sample, &found, error);
	for (size_t i = 0; !result && i < found.count; i++) {
		const struct pattern *known = pattern_of(&e->patterns, found.list[i].kind);

		found.list[i].other_tail = percentiles[at];
		if (known && (known->kind == PATTERN_VALUE || known->kind == PATTERN_AFTER_IDLE) &&
		    at < AT_P99_9 && found.list[i].share > CLEARER * known->share)
			remove_pattern(&e->patterns, known->kind);
		if (is_news(&e->patterns, &found.list[i]))
			add_pattern(&e->patterns, &found.list[i]);
	}
	sample_free(sample);
	free(sample);
	return result;
}

/*
 * On a noisy host, interrupts fill the tail, and the program's own slow passes lie just below it.
 * On a quiet one, a few far slower passes can be lost among the rest.
 */
static int search_other_tails(const struct selection *selection, struct explanation *e,
			      struct rawpmu_error *error)
{
	const struct series *ns = e->typical.series;
	double median = (double)ns->percentiles[AT_MEDIAN];
	size_t wide = AT_P90 + 1, narrow = AT_P99_9;
	int result = 0;

	while (percentiles[wide] < e->percentile && !is_tail(ns, wide, SMALLEST_FAR_TAIL))
		wide++;
	if (percentiles[wide] < e->percentile)
		result = search_other_tail(selection, wide, e, error);
	while (narrow < AT_ASKED && (double)ns->percentiles[narrow] - median <
					    FAR_SLOWER * ((double)e->threshold_ns - median))
		narrow++;
	if (!result && narrow < AT_ASKED && percentiles[narrow] > e->percentile &&
	    has_enough(percentiles[narrow], ns->count))
		result = search_other_tail(selection, narrow, e, error);
	return result;
}

int explain_tail(const struct selection *selection, percentile_t percentile, struct explanation *e,
		 struct rawpmu_error *error)
{
	int result;

	memset(e, 0, sizeof(*e));
	result = explain_once(selection, percentile, e, error);
	if (!result)
		result = look_past_warm_up(selection, percentile, e, error);
	if (!result && !percentile && e->tail.passes)
		result = search_other_tails(selection, e, error);
	return result;
}

void explanation_free(struct explanation *explanation)
{
	summary_free(&explanation->typical);
	summary_free(&explanation->tail);
}

bool is_everyday_tail(const struct explanation *e)
{
	return e->verdict == TAIL_UNEXPLAINED && e->why.findings.everyday > 0.5;
}

bool has_counts(const struct explanation *e)
{
	for (unsigned int column = 1; column < e->typical.region->columns; column++)
		if (series_at(&e->typical, 0, column)->count)
			return true;
	return false;
}

const char *next_preset(const struct explanation *e)
{
	uint64_t missing = ~e->why.measured;

	if (missing & (BIT(CAUSE_INSTRUCTIONS) | BIT(CAUSE_DATA_MISSES) |
		       BIT(CAUSE_MISPREDICTIONS) | BIT(CAUSE_INSTRUCTION_MISSES)))
		return missing & BIT(CAUSE_DATA_MISSES) && !(missing & BIT(CAUSE_COHERENCE)) ?
			       "@cache" :
			       "@tail";
	if (missing & BIT(CAUSE_COHERENCE))
		return "@memory";
	return missing & BIT(CAUSE_TLB_MISSES) ? "@frontend" : NULL;
}
