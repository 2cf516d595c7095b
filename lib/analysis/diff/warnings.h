/* SPDX-License-Identifier: MIT */
/* The reasons to doubt a diff: captures that were measured differently, and lost passes. */
#ifndef ANALYSIS_DIFF_WARNINGS_H
#define ANALYSIS_DIFF_WARNINGS_H

#include "analysis/diff/diff.h"

/* Adds to @text how many of one side's passes are unusable, and why. */
void describe_unusable(const struct diff *diff, const struct comparison *comparison, enum side side,
		       struct buffer *text);
/* The comparison has its outcome. For a row of the overview, @lead is its region's first row. */
void warn_about(struct diff *diff, const struct comparison *comparison,
		const struct comparison *lead);
/* Warns of each new region that has an old one's name, and is not compared with any. */
void warn_of_namesakes(struct diff *diff);

#endif
