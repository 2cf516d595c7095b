/* SPDX-License-Identifier: MIT */
/* What was different about the slowest passes. */
#ifndef ANALYSIS_EXPLAIN_EXPLAIN_H
#define ANALYSIS_EXPLAIN_EXPLAIN_H

#include "analysis/explain/causes.h"
#include "analysis/stats/summary.h"

struct finding {
	enum cause cause;
	unsigned int row;
	double share; /* Its mean share of the extra time of a pass in the tail. */
	uint64_t passes; /* How many passes of the tail show it. */
	unsigned int column; /* The event that measured it, or 0. */
	double extra; /* How many more of that event those passes had, on average. */
};

enum verdict { TAIL_EXPLAINED, TAIL_UNEXPLAINED, TAIL_NONE, TAIL_TOO_FEW };
/* Indexes into the percentiles of .typical. The .tail has only the first. */
enum { AT_MEDIAN, AT_ORDINARY, AT_TAIL };

struct explanation {
	enum verdict verdict;
	percentile_t percentile;
	struct summary typical, tail;
	struct finding findings[CAUSES * MAX_ROWS];
	size_t finding_count;
	const char *next_preset; /* The events to try next, or NULL if none would add anything. */
	bool has_counts;
};

enum { LEAST_TAIL_PASSES = 5 };

/* The tail starts at @percentile, or if that is 0, at p99.9 or as near to it as there are passes
 * for. The explanation must be freed even on failure. */
int explain_tail(const struct selection *selection, percentile_t percentile,
		 struct explanation *explanation, struct rawpmu_error *error);
void explanation_free(struct explanation *explanation);

#endif
