/* SPDX-License-Identifier: MIT */
/* The everyday scatter of one value of a pass, and how far outside it a given value lies. */
#ifndef ANALYSIS_EXPLAIN_SCATTER_H
#define ANALYSIS_EXPLAIN_SCATTER_H

#include "analysis/stats/sample.h"

enum { CAPPED_SIGMAS = 5 };

/* If too few passes have the value, the mean is NaN. */
struct scatter {
	double mean, variance; /* Of the values that cluster around the median. */
	double median, to_median; /* The second is the share of the values that are at most that. */
	/* Of the ordinary passes: what they seldom exceed, and their capped_sigmas(). */
	double common, mean_sigmas, sd_sigmas;
};

struct scatter measure_scatter(const struct pass_sample *sample, unsigned int row,
			       unsigned int column);
/* How many standard deviations above the mean a count is, allowing for the skew of counts. */
double sigmas_above(const struct scatter *scatter, double count);
/* The same, within CAPPED_SIGMAS either way, so that a few huge counts cannot carry a mean. */
double capped_sigmas(const struct scatter *scatter, double count);
/* The same as sigmas_above(), if no more than a moderate spread is taken for everyday noise. */
double sigmas_above_moderate(const struct scatter *scatter, double count);

#endif
