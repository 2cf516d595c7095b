// SPDX-License-Identifier: MIT
/*
 * The extra time of each pass in the tail is divided among causes, stage by stage. If the pass has
 * a flag, that takes all of it. Otherwise the events that are above their ordinary range divide it
 * by their usual cost, and none takes more than it could have cost. Passes count equally, so one
 * huge outlier decides nothing.
 */
#include "analysis/explain/explain.h"

#include <stdlib.h>
#include <string.h>

#define SMALLEST_TAIL 1.2 /* A tail starts at least this many times above the median. */
#define SLOWER_CLOCK 0.9 /* Below this share of its usual frequency, the core has slowed. */
#define LEAST_SHARE 0.1
#define LEAST_UNEXPLAINED_SHARE 0.25

enum { TSC_GRAIN_NS = 10, LEAST_FREQUENCY_TICKS = 200 };

/* Flags in order of precedence: a page fault or a switch brings interrupts with it. */
static const struct {
	unsigned int flags;
	enum cause cause;
} flag_causes[] = {
	{ RAWPMU_PREEMPTED, CAUSE_PREEMPTION },
	{ RAWPMU_MIGRATED, CAUSE_PREEMPTION },
	{ RAWPMU_FAULTED, CAUSE_PAGE_FAULTS },
	{ RAWPMU_INTERRUPTED, CAUSE_INTERRUPTS },
};

/* What the passes of the tail have added up to so far. */
struct blame {
	const struct captured_region *region;
	const struct summary *typical;
	struct clue clues[MAX_COLUMNS];
	unsigned int cycles, reference; /* The columns of cycles and ref-cycles, or 0. */
	unsigned int rare_flags;
	struct finding found[CAUSES][MAX_ROWS];
	uint64_t passes;
};

/* What one cause may have cost one stage of one pass: usually and at most, in cycles. */
struct claim {
	double usual, most;
	double extra; /* How many more of the event in .column there were than in the median pass.
		       */
	unsigned int column;
};

static double median_of(const struct blame *b, unsigned int row, unsigned int column)
{
	return (double)series_at(b->typical, row, column)->percentiles[AT_MEDIAN];
}

/* How far above the median a value is, if it is above the ordinary range. */
static double excess(const struct blame *b, const struct pass *pass, unsigned int row,
		     unsigned int column)
{
	const int64_t *typical = series_at(b->typical, row, column)->percentiles;
	int64_t value = pass->values[row * b->region->columns + column];

	return value > typical[column ? AT_ORDINARY : AT_MEDIAN] ?
		       (double)value - (double)typical[AT_MEDIAN] :
		       0;
}

static void add_claim(struct claim *claims, const struct clue *clue, unsigned int column,
		      double extra)
{
	if (extra * clue->usual > claims[clue->cause].usual)
		claims[clue->cause] =
			(struct claim){ extra * clue->usual, extra * clue->most, extra, column };
}

static void claim_frequency(const struct blame *b, const struct pass *pass, unsigned int row,
			    struct claim *claims)
{
	const int64_t *values = &pass->values[(size_t)row * b->region->columns];
	double usual_rate, lost;

	if (!b->cycles || !b->reference || values[b->reference] < LEAST_FREQUENCY_TICKS ||
	    median_of(b, row, b->reference) < LEAST_FREQUENCY_TICKS ||
	    median_of(b, row, b->cycles) <= 0)
		return;
	usual_rate = median_of(b, row, b->cycles) / median_of(b, row, b->reference);
	lost = (double)values[b->reference] - (double)values[b->cycles] / usual_rate;
	if (lost > (1 - SLOWER_CLOCK) * (double)values[b->reference])
		claims[CAUSE_FREQUENCY] = (struct claim){ lost, lost, lost, b->reference };
}

/* Data misses come last, so that the misses with a more exact cause can be taken off them. */
static void gather_claims(const struct blame *b, const struct pass *pass, unsigned int row,
			  struct claim *claims)
{
	for (int data = 0; data < 2; data++) {
		for (unsigned int column = 1; column < b->region->columns; column++) {
			const struct clue *clue = &b->clues[column];
			double extra = excess(b, pass, row, column);

			if (clue->cause == CAUSE_UNEXPLAINED ||
			    (clue->cause == CAUSE_DATA_MISSES) != data)
				continue;
			if (data)
				extra -= claims[CAUSE_COHERENCE].extra +
					 claims[CAUSE_REMOTE_MEMORY].extra +
					 (clue->counts_code_too ?
						  claims[CAUSE_INSTRUCTION_MISSES].extra :
						  0);
			add_claim(claims, clue, column, extra);
		}
	}
	claim_frequency(b, pass, row, claims);
}

static void credit(struct blame *b, enum cause cause, unsigned int row, double share,
		   const struct claim *claim)
{
	struct finding *finding = &b->found[cause][row];

	finding->share += share;
	if (share < LEAST_SHARE / 2)
		return;
	finding->passes++;
	if (!claim || (finding->column && finding->column != claim->column))
		return;
	finding->column = claim->column;
	finding->extra += claim->extra;
}

/* Credits @row by the counts in @counted_row. @weight is @row's part of the pass's extra time. */
static void share_out(struct blame *b, const struct pass *pass, unsigned int counted_row,
		      unsigned int row, double weight)
{
	double cycles = excess(b, pass, counted_row, 0) * (double)pass->stream->tsc_khz / 1e6;
	struct claim claims[CAUSES] = { 0 };
	double given[CAUSES] = { 0 }, left = cycles;

	gather_claims(b, pass, counted_row, claims);
	/* Time that is beyond what one cause could have cost is offered to the others again. */
	for (int offers = 0; offers < 4 && left > 0; offers++) {
		double total = 0, offer = left;

		for (int cause = 0; cause < CAUSES; cause++)
			total += given[cause] < claims[cause].most ? claims[cause].usual : 0;
		for (int cause = 0; cause < CAUSES && total > 0; cause++) {
			double more = MIN(offer * claims[cause].usual / total,
					  claims[cause].most - given[cause]);

			given[cause] += more;
			left -= more;
		}
	}
	given[CAUSE_UNEXPLAINED] = MAX(left, 0);
	for (int cause = 0; cause < CAUSES && cycles > 0; cause++)
		credit(b, cause, row, weight * given[cause] / cycles,
		       claims[cause].column ? &claims[cause] : NULL);
}

static bool has_stage_counts(const struct pass *pass)
{
	return pass->stream->layout.mark_counters || !pass->stream->layout.marks;
}

static void blame_pass(const struct pass *pass, void *data)
{
	struct blame *b = data;
	unsigned int slowest = 0;
	double total = 0;

	b->passes++;
	for (unsigned int row = 1; row < b->region->rows; row++) {
		total += excess(b, pass, row, 0);
		if (excess(b, pass, row, 0) > (slowest ? excess(b, pass, slowest, 0) : 0))
			slowest = row;
	}
	for (size_t i = 0; i < ARRAY_SIZE(flag_causes); i++) {
		if (pass->flags & b->rare_flags & flag_causes[i].flags) {
			credit(b, flag_causes[i].cause, slowest, 1, NULL);
			return;
		}
	}
	if (!slowest || !has_stage_counts(pass)) {
		share_out(b, pass, 0, slowest, 1);
		return;
	}
	for (unsigned int row = 1; row < b->region->rows; row++)
		share_out(b, pass, row, row, excess(b, pass, row, 0) / total);
}

static void find_clues(struct blame *b, struct explanation *e)
{
	static const unsigned int modes[] = { MODE_USER, MODE_USER | MODE_KERNEL };
	bool measured[CAUSES] = { false };

	for (unsigned int column = 1; column < b->region->columns; column++) {
		bool counted = series_at(b->typical, 0, column)->count;

		b->clues[column] =
			clue_of(&b->region->first->cpu, &b->region->events.events[column - 1]);
		measured[b->clues[column].cause] |= counted;
		e->has_counts |= counted;
	}
	for (size_t i = 0; i < ARRAY_SIZE(modes) && !(b->cycles && b->reference); i++) {
		b->cycles = column_of(b->region, "cycles", modes[i]);
		b->reference = column_of(b->region, "ref-cycles", modes[i]);
	}
	/* A flag that most passes have says nothing about the tail. */
	for (unsigned int flag = 0; flag < FLAG_COUNT; flag++)
		b->rare_flags |= (2 * b->typical->flagged[flag] < b->typical->passes) << flag;

	if (!measured[CAUSE_INSTRUCTIONS] || !measured[CAUSE_DATA_MISSES] ||
	    !measured[CAUSE_MISPREDICTIONS] || !measured[CAUSE_INSTRUCTION_MISSES])
		e->next_preset = measured[CAUSE_COHERENCE] && !measured[CAUSE_DATA_MISSES] ?
					 "@cache" :
					 "@tail";
	else if (!measured[CAUSE_COHERENCE])
		e->next_preset = "@memory";
	else if (!measured[CAUSE_TLB_MISSES])
		e->next_preset = "@frontend";
}

static int largest_share_first(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	if (a->share != b->share)
		return a->share < b->share ? 1 : -1;
	return a->cause != b->cause ? (int)a->cause - (int)b->cause : (int)a->row - (int)b->row;
}

/* A cause that is too thinly spread to show in any stage is one finding for the whole pass. */
static void rank_cause(const struct blame *b, enum cause cause, struct explanation *e)
{
	double least = cause == CAUSE_UNEXPLAINED ? LEAST_UNEXPLAINED_SHARE : LEAST_SHARE;
	struct finding spread = { .cause = cause };
	size_t before = e->finding_count;

	for (unsigned int row = 0; row < b->region->rows; row++) {
		struct finding finding = b->found[cause][row];

		finding.cause = cause;
		finding.row = row;
		finding.share /= (double)b->passes;
		finding.extra /= (double)MAX(finding.passes, 1);
		spread.share += finding.share;
		spread.passes = MIN(spread.passes + finding.passes, b->passes);
		if (finding.share >= least && finding.passes > 1)
			e->findings[e->finding_count++] = finding;
	}
	if (e->finding_count == before && spread.share >= least && spread.passes > 1)
		e->findings[e->finding_count++] = spread;
}

static void rank(const struct blame *b, struct explanation *e)
{
	double unexplained = 0;

	for (int cause = 0; cause < CAUSES; cause++)
		rank_cause(b, cause, e);
	qsort(e->findings, e->finding_count, sizeof(*e->findings), largest_share_first);
	for (unsigned int row = 0; row < b->region->rows; row++)
		unexplained += b->found[CAUSE_UNEXPLAINED][row].share / (double)b->passes;
	e->verdict = unexplained >= 0.5 || !e->finding_count ? TAIL_UNEXPLAINED : TAIL_EXPLAINED;
}

static uint64_t passes_from(percentile_t percentile, uint64_t count)
{
	return count ? count - rank_of(percentile, count) + 1 : 0;
}

static percentile_t choose_percentile(uint64_t count)
{
	static const percentile_t choices[] = { PERCENTILE(99.9), PERCENTILE(99.8),
						PERCENTILE(99.5), PERCENTILE(99),
						PERCENTILE(98),	  PERCENTILE(95),
						PERCENTILE(90) };
	size_t i = 0;

	while (i < ARRAY_SIZE(choices) - 1 && passes_from(choices[i], count) < LEAST_TAIL_PASSES)
		i++;
	return choices[i];
}

static int study_tail(const struct selection *selection, struct explanation *e,
		      struct rawpmu_error *error)
{
	const int64_t *ns = e->typical.series->percentiles;
	struct blame *b = calloc(1, sizeof(*b));
	struct selection tail = *selection;
	int result;

	if (!b)
		return out_of_memory(error);
	b->region = selection->region;
	b->typical = &e->typical;
	find_clues(b, e);
	tail.least_ns = ns[AT_TAIL];
	result = summarise(
		&tail,
		&(struct summary_request){ { PERCENTILE(50) }, 1, .also = blame_pass, .data = b },
		&e->tail, error);
	if (!result)
		rank(b, e);
	free(b);
	return result;
}

int explain_tail(const struct selection *selection, percentile_t percentile, struct explanation *e,
		 struct rawpmu_error *error)
{
	struct summary_request request = { .percentile_count = 3 };
	const struct series *ns;
	int result;

	memset(e, 0, sizeof(*e));
	e->percentile = percentile ? percentile : choose_percentile(selection->region->passes);
	request.percentiles[AT_MEDIAN] = PERCENTILE(50);
	request.percentiles[AT_ORDINARY] =
		MIN(PERCENTILE(90), (PERCENTILE(50) + e->percentile) / 2);
	request.percentiles[AT_TAIL] = e->percentile;
	result = summarise(selection, &request, &e->typical, error);
	if (result)
		return result;
	ns = e->typical.series;
	if (passes_from(e->percentile, ns->count) < LEAST_TAIL_PASSES)
		e->verdict = TAIL_TOO_FEW;
	else if ((double)ns->percentiles[AT_TAIL] <
		 SMALLEST_TAIL * (double)MAX(ns->percentiles[AT_MEDIAN], 0) + TSC_GRAIN_NS)
		e->verdict = TAIL_NONE;
	else
		return study_tail(selection, e, error);
	return 0;
}

void explanation_free(struct explanation *explanation)
{
	summary_free(&explanation->typical);
	summary_free(&explanation->tail);
}
