// SPDX-License-Identifier: MIT
/*
 * The capture is read for the percentiles, and again for a sample of its passes.
 * All the rest works on that sample, so its time and memory do not grow with the capture.
 */
#include "analysis/explain/explain.h"
#include "analysis/explain/flows.h"
#include "analysis/patterns/find.h"
#include "analysis/patterns/spells.h"

#include <stdlib.h>
#include <string.h>

#define HIDING_SHARE 0.2 /* A warm-up with this much of the tail may hide another. */
#define FAST_END 0.2 /* The part of a drifting run that shows what is ordinary. */

enum { LEAST_PASSES_OF_A_CAUSE = 2 };

static bool is_thinned_from(const struct summary *all, struct tail_start tail)
{
	return all->region->is_thinned && tail.ns <= all->region->slower_than_ns;
}

/* If there is no tail, and no slow pass was kept, that is the better answer. */
static void raise_to_kept_tail(struct explanation *e)
{
	struct tail_start tail = kept_tail(&e->typical);
	bool has_enough = e->typical.slow >= LEAST_TAIL_PASSES;

	if (!has_enough && e->verdict != TAIL_UNEXPLAINED)
		return;
	e->is_kept_tail = true;
	e->percentile = tail.percentile;
	e->threshold_ns = tail.ns;
	e->verdict = !has_enough			   ? TAIL_TOO_FEW :
		     is_a_tail(e->typical.series, tail.ns) ? TAIL_UNEXPLAINED :
							     TAIL_NONE;
}

/* Fills in the typical pass and the tail's start. The verdict is UNEXPLAINED if there is a tail. */
static int find_tail(const struct selection *selection, percentile_t asked, struct explanation *e,
		     struct rawpmu_error *error)
{
	struct summary_request request = tails_request(asked);
	struct selection reading = *selection;
	struct tail_start tail;
	int result;

	/* Past a warm-up, the typical pass is known already. */
	reading.only_time = selection->skipped;
	request.wanted = selection->skipped ? time_alone : NULL;
	result = summarise(&reading, &request, &e->typical, error);
	if (result)
		return result;
	tail = choose_tail(e->typical.series, asked);
	if (selection->region->flow && !asked)
		tail = tail_with_followers(e->typical.series, tail);
	e->percentile = tail.percentile;
	e->threshold_ns = tail.ns;
	e->verdict = !has_enough_passes(e->typical.series, tail.percentile) ? TAIL_TOO_FEW :
		     is_a_tail(e->typical.series, tail.ns)		    ? TAIL_UNEXPLAINED :
									      TAIL_NONE;
	if (is_thinned_from(&e->typical, tail))
		raise_to_kept_tail(e);
	return 0;
}

static int sample_from(const struct selection *selection, const struct explanation *e,
		       int64_t tail_ns, struct pass_sample *sample, struct rawpmu_error *error)
{
	const int64_t *ns = e->typical.series->percentiles;

	return take_sample(selection, &e->typical,
			   &(struct sample_limits){ ns[AT_MEDIAN], ns[AT_P90], .tail_ns = tail_ns },
			   sample, error);
}

static int search_sample(struct pass_sample *sample, struct patterns *found,
			 struct rawpmu_error *error)
{
	if (sample->region->flow)
		keep_starts_of_spells(sample);
	return find_patterns(sample, found, error);
}

static int sample_tail(const struct selection *selection, struct explanation *e,
		       struct pass_sample *sample, struct rawpmu_error *error)
{
	struct summary_request medians = { { PERCENTILE(50) }, .percentile_count = 1 };
	int result = sample_from(selection, e, e->threshold_ns, sample, error);
	struct selection tail = *selection;

	tail.least_ns = e->threshold_ns;
	if (!result)
		result = holds_whole_band(sample, BAND_TAIL) ?
				 summarise_band(sample, BAND_TAIL, &medians, &e->tail, error) :
				 summarise(&tail, &medians, &e->tail, error);
	if (!result)
		result = compare_topdown(sample, &e->topdown, error);
	return result ? result : search_sample(sample, &e->patterns, error);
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
		if (!result && selection->region->flow)
			result = attribute_flow(selection, &e->typical, &e->tail, e->threshold_ns,
						&e->why, error);
		else if (!result)
			result = attribute(sample,
					   &(struct judged){ warm_up ? warm_up->warm_up.passes : 0,
							     NULL, LEAST_PASSES_OF_A_CAUSE },
					   &e->why, error);
		e->verdict = verdict_of(&e->why.findings);
	}
	if (sample)
		sample_free(sample);
	free(sample);
	return result;
}

static int search_other_tail(const struct selection *selection, struct tail_start tail,
			     struct explanation *e, struct rawpmu_error *error)
{
	struct pass_sample *sample;
	struct patterns found;
	int result;

	if (!tail.percentile || is_thinned_from(&e->typical, tail))
		return 0;
	sample = calloc(1, sizeof(*sample));
	if (!sample)
		return out_of_memory(error);
	result = sample_from(selection, e, tail.ns, sample, error);
	if (!result)
		result = search_sample(sample, &found, error);
	if (!result)
		merge_other_tail(&e->patterns, &found, tail.percentile,
				 tail.percentile < e->percentile);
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
	struct tail_start tail = { e->percentile, e->threshold_ns };
	int result = search_other_tail(selection, wider_tail(e->typical.series, tail), e, error);

	return result ? result :
			search_other_tail(selection, narrower_tail(e->typical.series, tail), e,
					  error);
}

/* Makes @e explain the steady tail, but keeps its typical pass and its warm-up. */
static void prefer_steady(struct explanation *e, struct explanation *steady)
{
	struct pattern warm_up = *pattern_of(&e->patterns, PATTERN_WARM_UP);
	struct summary unwanted[] = { steady->typical, e->tail };

	steady->typical = e->typical;
	steady->why.apart = e->why.apart;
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
	if (!result && steady->tail.passes && !is_everyday_tail(steady)) {
		result = asked ? 0 : search_other_tails(&later, steady, error);
		prefer_steady(e, steady);
	}
	explanation_free(steady);
	free(steady);
	return result;
}

/* The messages that an idle first hop has kept waiting follow a gap, but that is no cold start. */
static void drop_idling_of_queue(struct explanation *e)
{
	const struct finding *first = e->why.findings.list;

	if (e->why.findings.count && first->cause == CAUSE_QUEUEING &&
	    first->queueing.kind == HOLDUP_IDLE_CONSUMER && !first->queueing.hop)
		remove_pattern(&e->patterns, PATTERN_AFTER_IDLE);
}

int explain_tail(const struct selection *selection, percentile_t percentile, struct explanation *e,
		 struct rawpmu_error *error)
{
	int result;

	memset(e, 0, sizeof(*e));
	result = explain_once(selection, percentile, e, error);
	if (!result)
		result = look_past_warm_up(selection, percentile, e, error);
	if (!result && !percentile && e->tail.passes && !e->set_aside)
		result = search_other_tails(selection, e, error);
	drop_idling_of_queue(e);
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
	const struct captured_region *region = e->typical.region;

	for (unsigned int i = 0; i < region->rows * region->columns; i++)
		if (i % region->columns && e->typical.series[i].count)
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
