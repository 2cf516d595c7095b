/* SPDX-License-Identifier: MIT */
/* Goes through all the passes of a flow's hops in order of time, with each one's wait and thread.
 */
#ifndef ANALYSIS_FLOW_TIMELINE_H
#define ANALYSIS_FLOW_TIMELINE_H

#include "analysis/flow/flow.h"
#include "analysis/flow/sweep.h"

/* Times are in ticks. */
struct timed_pass {
	const struct step *step;
	int64_t length;
	int64_t wait; /* Since its message was ready, or RAWPMU_NO_COUNT. */
	int64_t gap; /* Since its thread's last pass of any hop ended, or RAWPMU_NO_COUNT. */
	bool starts_thread; /* Its thread has made no pass of this hop before. */
	size_t thread; /* Below the flow's number of streams, and the same in every hop. */
};

typedef void timeline_visitor(const struct timed_pass *pass, void *data);

int follow_timeline(struct flow *flow, timeline_visitor *visit, void *data,
		    struct rawpmu_error *error);

/* What is ordinary in one hop, in ticks. */
struct usual {
	int64_t length; /* The median pass. */
	double mean_length; /* Without the slowest twentieth. */
	int64_t gap; /* Between two passes, when a message is waiting. */
	int64_t least_wait; /* That of a message that finds the queue empty. */
};

/* Fills in an element of @usual for each hop. */
int find_usual(struct flow *flow, struct usual *usual, struct rawpmu_error *error);

#endif
