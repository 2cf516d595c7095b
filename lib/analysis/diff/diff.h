/* SPDX-License-Identifier: MIT */
/* Compares two captures: an overview of every region, and a verdict on each rule. */
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/comparison.h"

/* It starts as zeros. The caller opens and closes the captures, and sets the next two fields. */
struct diff {
	struct capture captures[SIDES]; /* With budgets alone, the old one may stay as zeros. */
	bool clean; /* Leave out the disturbed passes. */
	bool allow_few; /* Judge even with too few runs or passes. */

	struct comparison *rules; /* The rules and the budgets, as they were given. */
	struct comparison *verdicts; /* One for each thing that those name. */
	struct comparison *overview;
	size_t rule_count, verdict_count, overview_count;
	struct buffer warnings; /* The reasons to doubt the results, a line each. */
	enum outcome outcome; /* The worst of the verdicts, or without any, of the median times. */
};

/* These two add a rule or a budget, as rule.h describes. The diff keeps the text. */
int diff_add_rule(struct diff *diff, const char *rule, struct rawpmu_error *error);
int diff_add_budget(struct diff *diff, const char *budget, struct rawpmu_error *error);
int diff_compare(struct diff *diff, struct rawpmu_error *error);
void diff_free(struct diff *diff);

#endif
