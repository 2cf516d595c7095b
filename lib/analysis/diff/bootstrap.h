/* SPDX-License-Identifier: MIT */
/* Estimates statistics and their variance, given that runs differ and passes are correlated. */
#ifndef ANALYSIS_DIFF_BOOTSTRAP_H
#define ANALYSIS_DIFF_BOOTSTRAP_H

#include "analysis/stats/summary.h"

#define MEAN UINT32_MAX /* Stands in for a percentile, to ask for the mean. */

/* A run needs so many passes, and so many of them on each side of a percentile. */
enum { LEAST_PASSES = 32, LEAST_PASSES_BEYOND = 10 };

struct statistic {
	unsigned int row, column;
	percentile_t percentile;
};

/* The mean, over the runs, of each run's exact statistic. */
struct estimate {
	double value, variance;
	unsigned int runs; /* How many runs have a value; 0 if it was never measured. */
	bool few_passes; /* Some run has too few passes for this statistic. */

	double step; /* How far the clock's step can have moved a time; 0 for a count. */
	double least, most; /* Of any one pass. */
	double at_least; /* Every run's true statistic is at least this, even with few passes. */
	/* The passes that were to have a value, and those of them that are invalid or lack it. */
	uint64_t passes, unusable;
};

/* Fills in one estimate for each of the @count statistics. */
int estimate_statistics(const struct selection *selection, const struct statistic *statistics,
			size_t count, struct estimate *estimates, struct rawpmu_error *error);

#endif
