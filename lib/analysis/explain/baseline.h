/* SPDX-License-Identifier: MIT */
/* What an ordinary pass is like: the scatter of each value, and what each event costs in it. */
#ifndef ANALYSIS_EXPLAIN_BASELINE_H
#define ANALYSIS_EXPLAIN_BASELINE_H

#include "analysis/explain/causes.h"
#include "analysis/explain/scatter.h"

#include <math.h>

/* The cost of one event, in nanoseconds. */
struct price {
	double ns, least, most;
	double doubt; /* The standard error of its logarithm; 0 for an event that is itself time. */
	bool learned; /* It comes from the capture, and not from the prior. */
};

struct baseline {
	const struct pass_sample *sample;
	const struct captured_region *region;
	uint64_t clue_columns; /* The mask of the columns that point to a cause. */
	struct clue clues[MAX_COLUMNS];
	struct price prices[MAX_COLUMNS];
	unsigned int instructions, user_cycles, kernel_cycles, miss_cycles; /* Columns, or 0. */
	double ns_per_cycle;
	struct scatter scatters[MAX_ROWS * MAX_COLUMNS];
	double unpriced_sd[MAX_ROWS]; /* The everyday scatter of the time that prices leave over. */
};

/*
 * Fills in all but the learned prices and .unpriced_sd. It rewrites two of the sample's events so
 * that they rise only with their cause: ref-cycles with a slower clock, and miss cycles with
 * latency.
 */
void describe_baseline(struct pass_sample *sample, struct baseline *baseline);

static inline const struct scatter *scatter_at(const struct baseline *b, unsigned int row,
					       unsigned int column)
{
	return &b->scatters[row * b->region->columns + column];
}

/* How far above its mean a pass's value is, or NaN if the pass does not have it. */
static inline double excess_at(const struct baseline *b, const struct sampled_pass *pass,
			       unsigned int row, unsigned int column)
{
	return sampled_value(b->sample, pass, row, column) - scatter_at(b, row, column)->mean;
}

/* A row's extra time, less the price of its extra events. */
double unpriced_ns(const struct baseline *baseline, const struct sampled_pass *pass,
		   unsigned int row);
/* Whether the pass's stages have whatever counts the whole pass has. */
bool has_stage_counts(const struct baseline *baseline, const struct sampled_pass *pass);

#endif
