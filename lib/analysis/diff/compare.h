/* SPDX-License-Identifier: MIT */
/* Whether a statistic differs between two estimates, and whether that is past a limit. */
#ifndef ANALYSIS_DIFF_COMPARE_H
#define ANALYSIS_DIFF_COMPARE_H

#include "analysis/diff/bootstrap.h"

enum { LEAST_RUNS = 3 };

/* A value and its 95% interval: the new estimate less the old, or for a budget one estimate. */
struct change {
	double value, low, high;
};

/* From best to worst. */
enum outcome { OUTCOME_PASSED, OUTCOME_INCONCLUSIVE, OUTCOME_UNMEASURED, OUTCOME_FAILED };

struct limit {
	bool upper; /* The change must not be above the amount; otherwise, not below it. */
	bool relative; /* The amount is a fraction of the old value. */
	double amount;
	bool budget; /* The amount bounds the new value itself, and not its change. */
	bool strict; /* A budget's value must not even equal the amount. */
};

struct change change_between(const struct estimate *old, const struct estimate *new);
/* These two say why there are too few runs or passes to judge by, or return NULL. */
const char *too_few_passes(const struct estimate *estimate);
const char *too_few(const struct estimate *old, const struct estimate *new);
/* A change fails if it is past the limit and surely not 0, and passes if it is surely within it. */
enum outcome judge(const struct estimate *old, const struct estimate *new,
		   const struct limit *limit, bool allow_few);

/* Whether most of the passes that were to give the estimate are unusable. */
bool is_mostly_unusable(const struct estimate *estimate);

/* What a budget on that statistic is held against. A minimum or maximum is over all the runs. */
struct change level_of(const struct estimate *estimate, percentile_t percentile);
/* A budget fails if the value is surely above it, and passes if it is surely within it. */
enum outcome judge_budget(const struct estimate *estimate, percentile_t percentile,
			  const struct limit *limit, bool allow_few);

#endif
