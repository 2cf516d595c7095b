/* SPDX-License-Identifier: MIT */
/* One statistic of one region, in the old capture and in the new. */
#ifndef ANALYSIS_DIFF_COMPARISON_H
#define ANALYSIS_DIFF_COMPARISON_H

#include "analysis/diff/compare.h"
#include "common/support/buffer.h"

enum side { OLD, NEW, SIDES };

struct comparison {
	/* These three are set only if the comparison comes from a rule. */
	const char *rule;
	char *subject; /* The rule's "REGION[.STAGE].QUANTITY". */
	struct limit limit;

	const struct captured_region *regions[SIDES];
	struct statistic statistics[SIDES];
	struct estimate estimates[SIDES];
	enum outcome outcome;
	struct buffer reason;
};

/* Why it could not be measured or is inconclusive, or NULL. */
const char *comparison_reason(const struct comparison *comparison);
/* Finds the old side's region, stage and event in the new capture, or else sets the reason. */
void find_counterpart(struct comparison *comparison, const struct capture *new);
/* The change and its interval, which are NaN if it could not be measured. */
struct change comparison_change(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);

#endif
