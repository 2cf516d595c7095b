/* SPDX-License-Identifier: MIT */
/* The rules of `diff --fail-if`: REGION[.STAGE].QUANTITY.STATISTIC > AMOUNT[%], or with <. */
#ifndef ANALYSIS_DIFF_RULE_H
#define ANALYSIS_DIFF_RULE_H

#include "analysis/diff/comparison.h"

/* The comparison keeps @rule, and must be freed even on failure. The error does not quote @rule. */
int rule_parse(const char *rule, struct comparison *comparison, struct rawpmu_error *error);
/* Finds the rule's region, stage and event in both captures, or else sets the reason. */
void rule_resolve(struct comparison *comparison, const struct capture captures[SIDES]);

#endif
