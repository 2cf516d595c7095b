// SPDX-License-Identifier: MIT
#include "analysis/diff/diff.h"
#include "analysis/diff/resolve.h"
#include "analysis/diff/rule.h"
#include "analysis/diff/warnings.h"
#include "common/support/array.h"

#include <math.h>

static int add_rule(struct diff *d, const char *rule, bool budget, struct rawpmu_error *error)
{
	struct comparison c;
	int result = rule_parse(rule, budget, &c, error);

	if (!result && !array_push(d->rules, d->rule_count, c))
		result = out_of_memory(error);
	if (result)
		comparison_free(&c);
	return result;
}

int diff_add_rule(struct diff *d, const char *rule, struct rawpmu_error *error)
{
	return add_rule(d, rule, false, error);
}

int diff_add_budget(struct diff *d, const char *budget, struct rawpmu_error *error)
{
	return add_rule(d, budget, true, error);
}

/* Counts through the overview, and then through the verdicts. Past the end it is NULL. */
static struct comparison *comparison_at(const struct diff *d, size_t index)
{
	if (index < d->overview_count)
		return &d->overview[index];
	index -= d->overview_count;
	return index < d->verdict_count ? &d->verdicts[index] : NULL;
}

static bool is_median_time(const struct statistic *statistic)
{
	return !statistic->row && !statistic->column && statistic->percentile == PERCENTILE(50);
}

/* These two return false if memory ran out. */
static bool add_overview_row(struct diff *d, const struct captured_region *region,
			     struct statistic statistic)
{
	struct comparison c = { .regions = { region }, .statistics = { statistic } };
	bool wanted;

	find_counterpart(&c, d->captures);
	/* Of a region's rows that have no counterpart, only the first is kept, to say so. */
	wanted = !comparison_reason(&c) || is_median_time(&statistic);
	if (wanted && array_push(d->overview, d->overview_count, c))
		return true;
	comparison_free(&c);
	return !wanted;
}

static bool add_overview(struct diff *d, const struct captured_region *region)
{
	static const percentile_t percentiles[] = { PERCENTILE(50), PERCENTILE(99),
						    PERCENTILE(99.9) };
	bool added = true;

	for (unsigned int row = 0; row < region->rows; row++)
		for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
			added &= add_overview_row(d, region,
						  (struct statistic){ row, 0, percentiles[p] });
	for (unsigned int column = 1; region->first->layout.counters && column < region->columns;
	     column++)
		added &= add_overview_row(d, region,
					  (struct statistic){ 0, column, PERCENTILE(50) });
	return added;
}

/* All of a region's statistics are estimated together, so that its passes are read only once. */
static int estimate_region(struct diff *d, enum side side, const struct captured_region *region,
			   struct rawpmu_error *error)
{
	size_t most = d->overview_count + d->verdict_count + 1, count = 0;
	struct selection selection = select_all(&d->captures[side], region);
	struct comparison **users = calloc(most, sizeof(struct comparison *)), *c;
	struct statistic *statistics = calloc(most, sizeof(*statistics));
	struct estimate *estimates = calloc(most, sizeof(*estimates));
	int result = users && statistics && estimates ? 0 : out_of_memory(error);

	for (size_t i = 0; !result && (c = comparison_at(d, i)); i++) {
		if (c->regions[side] != region || comparison_reason(c))
			continue;
		users[count] = c;
		statistics[count++] = c->statistics[side];
	}
	selection.clean = d->clean;
	if (count)
		result = estimate_statistics(&selection, statistics, count, estimates, error);
	for (size_t i = 0; !result && i < count; i++)
		users[i]->estimates[side] = estimates[i];
	free(users);
	free(statistics);
	free(estimates);
	return result;
}

static void explain_unmeasured(const struct diff *d, struct comparison *c)
{
	const struct estimate *old = &c->estimates[OLD];
	enum side side = c->limit.budget || (old->runs && !is_mostly_unusable(old)) ? NEW : OLD;

	if (c->estimates[side].unusable)
		describe_unusable(d, c, side, &c->reason);
	else
		buffer_add(&c->reason, "%s has no value of %s in any pass", d->captures[side].path,
			   column_title(c->regions[side], c->statistics[side].column));
}

static void explain_straddling(struct comparison *c)
{
	double step = fmax(c->estimates[OLD].step, c->estimates[NEW].step);
	struct change change = comparison_change(c);

	buffer_add(&c->reason,
		   "the interval straddles the %s: ", c->limit.budget ? "budget" : "limit");
	/* The step is to blame if it is most of the interval. */
	if (step > 1 && 2 * step > change.high - change.value)
		buffer_add(&c->reason,
			   "the TSC advances by %.0f ns at a time, and only a mean can show less",
			   step - 1);
	else
		buffer_add(&c->reason, "record more runs");
}

static void decide(const struct diff *d, struct comparison *c)
{
	const struct estimate *old = &c->estimates[OLD], *new = &c->estimates[NEW];
	const char *few = c->limit.budget ? too_few_passes(new) : too_few(old, new);

	few = d->allow_few ? NULL : few;
	c->outcome = c->limit.budget ? judge_budget(new, c->statistics[NEW].percentile, &c->limit,
						    d->allow_few) :
				       judge(old, new, &c->limit, d->allow_few);
	/* A row of the overview has no limit to fail. */
	if (!c->rule && c->outcome != OUTCOME_UNMEASURED)
		c->outcome = few ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
	if (c->outcome == OUTCOME_UNMEASURED && !comparison_reason(c))
		explain_unmeasured(d, c);
	else if (c->outcome == OUTCOME_INCONCLUSIVE && few)
		buffer_add(&c->reason, "%s; or pass --allow-few", few);
	else if (c->outcome == OUTCOME_INCONCLUSIVE)
		explain_straddling(c);
}

static int conclude(struct diff *d, struct rawpmu_error *error)
{
	struct comparison *c, *lead = NULL;

	d->outcome = OUTCOME_PASSED;
	warn_of_namesakes(d);
	for (size_t i = 0; (c = comparison_at(d, i)); i++) {
		bool leads_region = !c->rule && is_median_time(&c->statistics[OLD]);

		decide(d, c);
		lead = leads_region ? c : lead;
		warn_about(d, c, lead);
		if (d->rule_count ? !!c->rule : leads_region)
			d->outcome = MAX(d->outcome, c->outcome);
		if (c->reason.failed || d->warnings.failed)
			return out_of_memory(error);
	}
	return 0;
}

int diff_compare(struct diff *d, struct rawpmu_error *error)
{
	int result = 0;

	for (size_t i = 0; i < d->captures[OLD].region_count; i++)
		if (!add_overview(d, &d->captures[OLD].regions[i]))
			return out_of_memory(error);
	for (size_t i = 0; i < d->rule_count; i++)
		if (!resolve_rule(&d->rules[i], d->captures, &d->verdicts, &d->verdict_count))
			return out_of_memory(error);
	for (enum side side = OLD; side < SIDES; side++)
		for (size_t i = 0; !result && i < d->captures[side].region_count; i++)
			result = estimate_region(d, side, &d->captures[side].regions[i], error);
	return result ? result : conclude(d, error);
}

void diff_free(struct diff *d)
{
	struct comparison *c;

	for (size_t i = 0; (c = comparison_at(d, i)); i++)
		comparison_free(c);
	for (size_t i = 0; i < d->rule_count; i++)
		comparison_free(&d->rules[i]);
	free(d->overview);
	free(d->verdicts);
	free(d->rules);
	buffer_free(&d->warnings);
}
