/* SPDX-License-Identifier: MIT */
/* The statistics of one quantity over repeated runs. */
#ifndef ANALYSIS_COUNT_FIGURE_H
#define ANALYSIS_COUNT_FIGURE_H

#include "common/support/base.h"

/* All zeros is a figure with no runs. */
struct figure {
	double sum;
	double squares; /* the sum of the squared deviations from the mean */
	unsigned int runs; /* those that gave a value */

	/* For an event, over all the runs. struct tally explains the first three. */
	double enabled, running;
	bool supported;
	bool scaled; /* Some run's value is an estimate. */
	bool elsewhere; /* Only other groups count the event, so this one does not show it. */
	int cpus; /* how many CPUs' counters are in the sum, if not all of the group's; or 0 */
};

struct ratio {
	double value;
	double margin; /* half the width of its 95% interval */
};

void figure_add(struct figure *figure, double value);
/* Adds @part, which has at most one run, to the one run of @figure. */
void figure_extend(struct figure *figure, const struct figure *part);
/* NaN with no runs. */
double figure_mean(const struct figure *figure);
/* The standard error of the mean; NaN with fewer than two runs. */
double figure_error(const struct figure *figure);
/* The share of its time for which the event was counted; NaN if it is not supported. */
double figure_coverage(const struct figure *figure);
/* The mean of @b over that of @a. What cannot be known is NaN. */
struct ratio figure_ratio(const struct figure *a, const struct figure *b);

#endif
