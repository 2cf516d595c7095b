// SPDX-License-Identifier: MIT
#include "analysis/diff/compare.h"

#include <math.h>

/* A single run's variance comes from its 32 blocks, which give these degrees of freedom. */
enum { BLOCK_FREEDOM = 31 };

/*
 * The 97.5th percentile of Student's t. Rounding the degrees of freedom down errs on the wide side.
 */
static double t_quantile(double freedom)
{
	static const double first[] = { 12.706, 4.303, 3.182, 2.776, 2.571,
					2.447,	2.365, 2.306, 2.262, 2.228 };

	if (freedom >= 11)
		return 1.96 + 2.373 / freedom + 3.1 / (freedom * freedom);
	return first[freedom >= 1 ? (int)(freedom + 1e-9) - 1 : 0];
}

static double freedom_of(const struct estimate *estimate)
{
	return estimate->runs > 1 ? estimate->runs - 1 : BLOCK_FREEDOM;
}

/* Welch's interval, over the bootstrap's variances, and widened by the clock's step. */
struct change change_between(const struct estimate *old, const struct estimate *new)
{
	double variance = old->variance + new->variance, change = new->value - old->value,
	       margin = fmax(old->step, new->step);
	/* Nothing falls by more than all of it, though a time less the probes' cost can read so. */
	double lowest = old->value > 0 ? -old->value : -INFINITY;

	if (variance > 0)
		margin += sqrt(variance) *
			  t_quantile(pow(variance, 2) / (pow(old->variance, 2) / freedom_of(old) +
							 pow(new->variance, 2) / freedom_of(new)));
	change = MAX(change, lowest);
	return (struct change){ change, MAX(change - margin, lowest), change + margin };
}

const char *too_few_passes(const struct estimate *estimate)
{
	if (estimate->few_passes)
		return "too few passes: each run needs 32, and 10 beyond the percentile";
	return NULL;
}

const char *too_few(const struct estimate *old, const struct estimate *new)
{
	if (MIN(old->runs, new->runs) < LEAST_RUNS)
		return "too few runs: record at least 3 a side, with -r";
	return too_few_passes(old) ?: too_few_passes(new);
}

enum outcome judge(const struct estimate *old, const struct estimate *new,
		   const struct limit *limit, bool allow_few)
{
	struct change change = change_between(old, new);
	double bound = limit->amount * (limit->relative ? fabs(old->value) : 1);

	if (!old->runs || !new->runs || is_mostly_unusable(old) || is_mostly_unusable(new))
		return OUTCOME_UNMEASURED;
	if (too_few(old, new) && !allow_few)
		return OUTCOME_INCONCLUSIVE;
	if (!limit->upper) {
		change = (struct change){ -change.value, -change.high, -change.low };
		bound = -bound;
	}
	if (change.value > bound && change.low > MIN(bound, 0))
		return OUTCOME_FAILED;
	return change.high <= bound ? OUTCOME_PASSED : OUTCOME_INCONCLUSIVE;
}

bool is_mostly_unusable(const struct estimate *estimate)
{
	return estimate->unusable > estimate->passes / 2;
}

struct change level_of(const struct estimate *estimate, percentile_t percentile)
{
	/* Budgets are met to the nanosecond, so only a coarser step is a doubt. */
	double step = estimate->step > 1 ? estimate->step : 0;
	double margin = sqrt(estimate->variance) * t_quantile(freedom_of(estimate));
	struct change level = { estimate->value, MAX(estimate->value - margin, estimate->least),
				MIN(estimate->value + margin, estimate->most) };

	if (percentile == PERCENTILE(0) || percentile == PERCENTILE(100))
		level.value = level.low = level.high = percentile ? estimate->most :
								    estimate->least;
	level.low = MAX(level.low - step, MIN(level.value, 0));
	level.high += step;
	return level;
}

static bool is_over(double value, const struct limit *limit)
{
	return limit->strict ? value >= limit->amount : value > limit->amount;
}

enum outcome judge_budget(const struct estimate *estimate, percentile_t percentile,
			  const struct limit *limit, bool allow_few)
{
	struct change level = level_of(estimate, percentile);
	bool few = estimate->few_passes && !allow_few;

	if (!estimate->runs || is_mostly_unusable(estimate))
		return OUTCOME_UNMEASURED;
	/* Few passes cannot show that a budget holds, but they can show that it is broken. */
	if (is_over(estimate->at_least - estimate->step, limit) ||
	    (is_over(level.low, limit) && (!few || percentile == PERCENTILE(100))))
		return OUTCOME_FAILED;
	return few || is_over(level.high, limit) ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
}
