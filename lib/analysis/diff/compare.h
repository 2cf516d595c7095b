/* SPDX-License-Identifier: MIT */
/*
 * Whether a statistic differs between two captures, given that runs differ and passes are
 * correlated.
 */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "analysis/stats/summary.h"

#define MEAN UINT32_MAX /* in a percentile's place */

enum { LEAST_RUNS = 3, LEAST_PASSES_BEYOND = 10, LEAST_PASSES = 32 };

struct statistic {
	unsigned int row, column;
	percentile_t percentile;
};

/* The mean over the runs of each run's exact statistic. */
struct estimate {
	double value, variance;
	unsigned int runs; /* that have a value; 0 if it was never measured */
	bool few_passes; /* in some run */
};

/* bootstrap.c */
int estimate_statistics(const struct selection *selection, const struct statistic *statistics,
			size_t count, struct estimate *estimates, struct rawpmu_error *error);

/* compare.c */
struct change {
	double value, low, high; /* new less old, and its 95% interval */
};

enum outcome { OUTCOME_PASSED, OUTCOME_INCONCLUSIVE, OUTCOME_UNMEASURED, OUTCOME_FAILED };

struct limit {
	bool upper; /* > and not < */
	bool relative;
	double amount; /* a fraction if it is relative */
};

struct change change_between(const struct estimate *old, const struct estimate *new);
/* NULL, or why the two are too thin to judge by. */
const char *too_few(const struct estimate *old, const struct estimate *new);
/* Fails if the change is past the limit and surely not 0, and passes if it is surely within it. */
enum outcome judge(const struct estimate *old, const struct estimate *new,
		   const struct limit *limit, bool allow_few);

#endif
