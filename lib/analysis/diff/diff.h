/* SPDX-License-Identifier: MIT */
/* Compares two captures: an overview of every region, and a verdict on each rule. */
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/comparison.h"

/* It starts as zeros. The caller opens and closes the captures, and sets the next two fields. */
struct diff {
	struct capture captures[SIDES];
	bool clean; /* Leave out the disturbed passes. */
	bool allow_few; /* Judge even with too few runs or passes. */

	struct comparison *rules, *overview;
	size_t rule_count, overview_count;
	struct buffer warnings; /* How the two were measured differently, a line each. */
	enum outcome outcome; /* The worst of the rules, or without any, of the median times. */
};

/* Adds a rule, as rule.h describes. The diff keeps @rule. */
int diff_add_rule(struct diff *diff, const char *rule, struct rawpmu_error *error);
int diff_compare(struct diff *diff, struct rawpmu_error *error);
void diff_free(struct diff *diff);

#endif
