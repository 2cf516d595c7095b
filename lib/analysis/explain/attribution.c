// SPDX-License-Identifier: MIT
#include "analysis/explain/attribution.h"
#include "analysis/explain/chance.h"
#include "analysis/explain/prices.h"
#include "common/support/array.h"

struct work {
	struct baseline baseline;
	struct tail tail;
	struct ledger ledger;
};

static double tail_share_of(const struct pass_sample *sample)
{
	double passes[BANDS] = { 0 };

	for_each_item(pass, sample->passes, sample->count)
		passes[pass->band] += sample->weights[pass->band];
	return passes[BAND_TAIL] / (passes[BAND_ORDINARY] + passes[BAND_NEAR] + passes[BAND_TAIL]);
}

static void note_coverage(const struct work *w, struct attribution *a)
{
	uint64_t read = 0;

	for_each_bit(column, w->baseline.clue_columns) {
		size_t readers = 0;

		for_each_item(slow, w->tail.passes, w->tail.pass_count)
			readers += !isnan(excess_at(&w->baseline, slow->pass, 0, column));
		a->measured |= BIT(w->baseline.clues[column].cause);
		read |= (uint64_t)(readers > 1) << w->baseline.clues[column].cause;
	}
	a->unread = a->measured & ~read;
}

static void forget_tail(struct work *w)
{
	free(w->ledger.by_pass);
	w->ledger.by_pass = NULL;
	tail_free(&w->tail);
	w->tail = (struct tail){ 0 };
}

static int judge(struct work *w, const struct judged *judged, struct findings *findings,
		 struct rawpmu_error *error)
{
	const struct baseline *b = &w->baseline;
	int result;

	forget_tail(w);
	result = find_incidents(b, judged, &w->tail, error);
	if (!result)
		result = mark_raised_events(b, tail_share_of(b->sample), &w->tail, error);
	if (!result)
		result = fill_ledger(b, &w->tail, &w->ledger, error);
	if (!result)
		rank_findings(b, &w->tail, &w->ledger, findings);
	return result;
}

int attribute(struct pass_sample *sample, const struct judged *apart, struct attribution *a,
	      struct rawpmu_error *error)
{
	struct work *w = calloc(1, sizeof(*w));
	int result;

	memset(a, 0, sizeof(*a));
	if (!w)
		return out_of_memory(error);
	describe_baseline(sample, &w->baseline);
	result = learn_prices(&w->baseline, error);
	if (!result && apart->end) {
		result = judge(w, apart, &a->findings, error);
		a->apart = *a->findings.list;
	}
	if (!result)
		result = judge(w, &(struct judged){ UINT64_MAX, NULL, apart->least_passes },
			       &a->findings, error);
	if (!result) {
		note_coverage(w, a);
		result = find_kinds(&w->baseline, &w->tail, &w->ledger, &a->kinds, error);
	}
	forget_tail(w);
	free(w);
	return result;
}
