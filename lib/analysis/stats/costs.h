/* SPDX-License-Identifier: MIT */
/*
 * What one event costs, in core cycles. The figures are rough and the same for every CPU. They
 * rank the candidates for stat's hint. For explain they are the prior and the bounds of a fit.
 */
#ifndef ANALYSIS_STATS_COSTS_H
#define ANALYSIS_STATS_COSTS_H

enum costly_event {
	COST_INSTRUCTION,
	COST_KERNEL_INSTRUCTION,
	COST_KERNEL_CYCLE,
	COST_MISPREDICTION,
	COST_TLB_MISS,
	COST_L1_DATA_MISS,
	COST_L1_CODE_MISS,
	COST_CACHE_MISS, /* perf's cache-misses, which include instruction fetches */
	COST_MEMORY_ACCESS, /* a load or store that goes to local memory */
	COST_REMOTE_MEMORY_ACCESS,
	COST_LINE_FROM_OTHER_CORE,
	COST_MISS_CYCLE, /* a cycle of one outstanding miss, which others may overlap */
	COSTLY_EVENTS,
};

struct cost {
	double least, usual, most;
};

extern const struct cost event_costs[COSTLY_EVENTS];

#endif
