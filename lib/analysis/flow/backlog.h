/* SPDX-License-Identifier: MIT */
/* Finds what made some passes of a flow wait. */
#ifndef ANALYSIS_FLOW_BACKLOG_H
#define ANALYSIS_FLOW_BACKLOG_H

#include "analysis/flow/flow.h"

enum holdup_kind {
	HOLDUP_BURST, /* Messages came faster than ordinary passes could take them. */
	HOLDUP_SLOWER_PASSES, /* Many passes were each a little slow. */
	HOLDUP_IDLE_CONSUMER, /* The thread made no pass, though a message was waiting. */
	HOLDUP_UNKNOWN, /* Its passes are not in the capture. */
	HOLDUP_SLOW_PASS,
	HOLDUP_KINDS,
};

/* One time that a queue was held up. */
struct holdup {
	enum holdup_kind kind;
	unsigned int hop;
	/* The slow pass, the slowest of many, the first of a burst, or the one after the longest
	 * gap. */
	uint32_t index;
	uint32_t passes; /* In a burst, or among slower passes. */
	int64_t ticks; /* The length of that pass, burst or gap. */
	double ns; /* How much of the charges it accounts for. */
};

/* The part of a pass's wait that is to be accounted for, and how many messages it delayed. */
struct charge {
	float ns;
	uint32_t messages;
};

struct blame {
	struct holdup *holdups;
	size_t count;
	/* By the kind and the hop of the holdup, and then by the hop before which the wait was. */
	double ns[HOLDUP_KINDS][MAX_HOPS][MAX_HOPS];
	uint64_t messages[HOLDUP_KINDS][MAX_HOPS][MAX_HOPS];
	int64_t usual_ticks[MAX_HOPS]; /* The length of each hop's median pass. */
};

/*
 * @charges has an array for each hop, with an element for each pass. A single pass is to blame only
 * if it is at least @least_ns too slow. The caller frees .holdups, even on failure.
 */
int find_holdups(struct flow *flow, struct charge *const *charges, int64_t least_ns,
		 struct blame *blame, struct rawpmu_error *error);

#endif
