/* SPDX-License-Identifier: MIT */
/* The first level of top-down, for the ordinary passes and for the tail. */
#ifndef ANALYSIS_EXPLAIN_TOPDOWN_H
#define ANALYSIS_EXPLAIN_TOPDOWN_H

#include "analysis/stats/sample.h"

enum { MOST_TOPDOWN = 8 };

/* It has the metrics whose events passes on both sides counted. */
struct topdown {
	struct topdown_row {
		char name[EVENT_NAME_SIZE];
		double typical, tail; /* Shares of the slots. */
	} rows[MOST_TOPDOWN];
	size_t count;
};

int compare_topdown(const struct pass_sample *sample, struct topdown *topdown,
		    struct rawpmu_error *error);

#endif
