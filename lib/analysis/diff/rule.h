/* SPDX-License-Identifier: MIT */
/*
 * Reads the rules of `diff`. Each starts with REGION[.STAGE].QUANTITY.STATISTIC. A rule about a
 * change goes on with > or < and an amount, and a budget with <= or < and an amount.
 */
#ifndef ANALYSIS_DIFF_RULE_H
#define ANALYSIS_DIFF_RULE_H

#include "analysis/diff/comparison.h"

/* The comparison keeps @rule, and must be freed even on failure. The error does not quote @rule. */
int rule_parse(const char *rule, bool budget, struct comparison *comparison,
	       struct rawpmu_error *error);

#endif
