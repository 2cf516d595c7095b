/* SPDX-License-Identifier: MIT */
/* Finds everything that a rule names in the captures. */
#ifndef ANALYSIS_DIFF_RESOLVE_H
#define ANALYSIS_DIFF_RESOLVE_H

#include "analysis/diff/comparison.h"

/*
 * Adds to the array a comparison for each region, stage and event that the rule names, and always
 * at least one. One that cannot be made has a reason. Returns false if memory ran out.
 */
bool resolve_rule(const struct comparison *rule, const struct capture captures[SIDES],
		  struct comparison **comparisons, size_t *count);

#endif
