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

/* Welch's interval, over the bootstrap's variances. */
struct change change_between(const struct estimate *old, const struct estimate *new)
{
	double variance = old->variance + new->variance, change = new->value - old->value,
	       margin = 0;

	if (variance > 0)
		margin = sqrt(variance) *
			 t_quantile(pow(variance, 2) / (pow(old->variance, 2) / freedom_of(old) +
							pow(new->variance, 2) / freedom_of(new)));
	return (struct change){ change, change - margin, change + margin };
}

const char *too_few(const struct estimate *old, const struct estimate *new)
{
	if (MIN(old->runs, new->runs) < LEAST_RUNS)
		return "too few runs: record at least 3 a side, with -r";
	if (old->few_passes || new->few_passes)
		return "too few passes: each run needs 32, and 10 beyond the percentile";
	return NULL;
}

enum outcome judge(const struct estimate *old, const struct estimate *new,
		   const struct limit *limit, bool allow_few)
{
	struct change change = change_between(old, new);
	double bound = limit->amount * (limit->relative ? fabs(old->value) : 1);

	if (!old->runs || !new->runs)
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
