/* SPDX-License-Identifier: MIT */
/* The least difference that a capture's times can show, which the TSC's step sets. */
#ifndef ANALYSIS_DIFF_STEP_H
#define ANALYSIS_DIFF_STEP_H

#include "analysis/capture/passes.h"

/* A step matters little to a pass of more ticks than this. */
enum { STEP_MOST_TICKS = 8192 };

/* It starts as zeros. */
struct step_finder {
	double stated_ns; /* The largest step that a stream's description gives. */
	/* For the streams that give none, as those of 0.1.0: the lengths that their passes had. */
	double ns_per_tick;
	bool seen[STEP_MOST_TICKS];
};

void step_finder_add(struct step_finder *finder, const struct pass *pass);
/* In whole nanoseconds, so it is at least 1. A coarser step includes 1 for the times' rounding. */
double step_found(const struct step_finder *finder);

#endif
