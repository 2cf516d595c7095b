/* SPDX-License-Identifier: MIT */
/* One statistic of one region, in the old capture and in the new. */
#ifndef ANALYSIS_DIFF_COMPARISON_H
#define ANALYSIS_DIFF_COMPARISON_H

#include "analysis/diff/compare.h"
#include "common/support/buffer.h"

enum side { OLD, NEW, SIDES };

struct comparison {
	/* These are set only if the comparison comes from a rule or a budget. */
	const char *rule;
	char *subject; /* The rule's "REGION[.STAGE].QUANTITY", until it is resolved. */
	struct limit limit;
	bool reads_as_budget; /* The limit of a change is a bare amount, with no sign. */
	bool one_of_several; /* The rule names other things too, and each has a comparison. */

	const struct captured_region *regions[SIDES]; /* A budget has only the new side. */
	struct statistic statistics[SIDES];
	struct estimate estimates[SIDES];
	enum outcome outcome;
	struct buffer reason;
};

/* Why it could not be measured or is inconclusive, or NULL. */
const char *comparison_reason(const struct comparison *comparison);
/* The side whose names are shown: the old, unless only the new has the region. */
enum side named_side(const struct comparison *comparison);
/* The region of the new capture that @old is compared with, or NULL. */
const struct captured_region *partner_of(const struct captured_region *old,
					 const struct capture captures[SIDES]);
/* Finds the old side's region, stage and event in the new capture, or else sets the reason. */
void find_counterpart(struct comparison *comparison, const struct capture captures[SIDES]);
/* The change, or a budget's value, with its interval. They are NaN if it could not be measured. */
struct change comparison_change(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);

#endif
