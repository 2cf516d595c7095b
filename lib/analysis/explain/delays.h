/* SPDX-License-Identifier: MIT */
/* Where the slow messages of a flow lost their time: in which waits, and in which passes. */
#ifndef ANALYSIS_EXPLAIN_DELAYS_H
#define ANALYSIS_EXPLAIN_DELAYS_H

#include "analysis/flow/backlog.h"
#include "analysis/stats/summary.h"

/* Every time is in nanoseconds beyond the typical message's. */
struct delays {
	double total_ns;
	struct charge *waits[MAX_HOPS]; /* For each pass of the hop. */
	struct slow_work {
		double ns;
		uint32_t *passes; /* Their indexes, with one for each message. */
		size_t count;
	} work[MAX_HOPS];
	double limit_ns, beyond_limit_ns; /* A message counts for at most the first. */
};

/* Reads the messages of @slow. The delays must be freed even on failure. */
int find_delays(const struct selection *slow, const struct summary *typical,
		const struct summary *tail, struct delays *delays, struct rawpmu_error *error);
void delays_free(struct delays *delays);

#endif
