/* SPDX-License-Identifier: MIT */
/* What was different about the slowest passes. */
#ifndef ANALYSIS_EXPLAIN_EXPLAIN_H
#define ANALYSIS_EXPLAIN_EXPLAIN_H

#include "analysis/explain/attribution.h"
#include "analysis/explain/tails.h"
#include "analysis/explain/topdown.h"
#include "analysis/patterns/pattern.h"

enum verdict { TAIL_EXPLAINED, TAIL_UNEXPLAINED, TAIL_NONE, TAIL_TOO_FEW };

struct explanation {
	enum verdict verdict;
	percentile_t percentile;
	int64_t threshold_ns;
	bool is_kept_tail; /* It starts higher than it would, since the recorder thinned the rest.
			    */
	struct summary typical, tail; /* Each value has its median, at AT_MEDIAN. */
	struct attribution why;
	struct patterns patterns;
	struct topdown topdown;
	/* If a warm-up hid another tail, that one leaves out so many passes of each thread. */
	uint64_t set_aside;
};

/*
 * The tail starts at @percentile, or if that is 0, at p99.9 or as near to it as there is a tail.
 * The explanation must be freed even on failure.
 */
int explain_tail(const struct selection *selection, percentile_t percentile,
		 struct explanation *explanation, struct rawpmu_error *error);
void explanation_free(struct explanation *explanation);
/* Whether the tail is only the far end of the scatter that every pass has. */
bool is_everyday_tail(const struct explanation *explanation);
/* Whether any pass had a count. */
bool has_counts(const struct explanation *explanation);
/* The preset that would measure the most of what was not, or NULL. */
const char *next_preset(const struct explanation *explanation);

#endif
