/* SPDX-License-Identifier: MIT */
/* The causes of a slow pass, and which event points to which. */
#ifndef ANALYSIS_EXPLAIN_CAUSES_H
#define ANALYSIS_EXPLAIN_CAUSES_H

#include "analysis/capture/capture.h"
#include "analysis/stats/costs.h"

enum cause {
	CAUSE_INSTRUCTIONS,
	CAUSE_DATA_MISSES,
	CAUSE_SLOWER_MEMORY,
	CAUSE_INSTRUCTION_MISSES,
	CAUSE_TLB_MISSES,
	CAUSE_COHERENCE,
	CAUSE_REMOTE_MEMORY,
	CAUSE_MISPREDICTIONS,
	CAUSE_KERNEL,
	CAUSE_INTERRUPTS,
	CAUSE_PAGE_FAULTS,
	CAUSE_PREEMPTION,
	CAUSE_FREQUENCY,
	CAUSE_QUEUEING, /* Only a flow has it. */
	CAUSE_UNEXPLAINED,
	CAUSES,
	/* Not a cause: the time that the everyday variation of ordinary passes accounts for. */
	EVERYDAY = CAUSES,
	PARTS_OF_TIME,
};

/* The cause's key in JSON. */
const char *cause_name(enum cause cause);

/* What an event points to, when a pass has more of it than usual. */
struct clue {
	enum cause cause; /* CAUSE_UNEXPLAINED if it points to nothing. */
	enum costly_event cost;
};

struct clue clue_of(const struct cpu *cpu, const struct event *event);
/* The region's column for a generic event, or 0 if it has none. */
unsigned int column_of(const struct captured_region *region, const char *generic,
		       unsigned int modes);

#endif
