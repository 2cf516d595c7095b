/* SPDX-License-Identifier: MIT */
/* Whether a statistic differs between two estimates, and whether that is past a limit. */
#ifndef ANALYSIS_DIFF_COMPARE_H
#define ANALYSIS_DIFF_COMPARE_H

#include "analysis/diff/bootstrap.h"

enum { LEAST_RUNS = 3 };

/* The new value less the old, and the 95% interval of that. */
struct change {
	double value, low, high;
};

/* From best to worst. */
enum outcome { OUTCOME_PASSED, OUTCOME_INCONCLUSIVE, OUTCOME_UNMEASURED, OUTCOME_FAILED };

struct limit {
	bool upper; /* The change must not be above the amount; otherwise, not below it. */
	bool relative; /* The amount is a fraction of the old value. */
	double amount;
};

struct change change_between(const struct estimate *old, const struct estimate *new);
/* Says why there are too few runs or passes to judge by, or returns NULL. */
const char *too_few(const struct estimate *old, const struct estimate *new);
/* A change fails if it is past the limit and surely not 0, and passes if it is surely within it. */
enum outcome judge(const struct estimate *old, const struct estimate *new,
		   const struct limit *limit, bool allow_few);

#endif
