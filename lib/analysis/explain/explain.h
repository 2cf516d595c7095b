/* SPDX-License-Identifier: MIT */
/* What was different about the slowest passes. */
#ifndef ANALYSIS_EXPLAIN_H
#define ANALYSIS_EXPLAIN_H

#include "analysis/stats/summary.h"

enum cause {
	CAUSE_INSTRUCTIONS,
	CAUSE_DATA_MISSES,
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
	CAUSE_UNEXPLAINED,
	CAUSES,
};

/* causes.c */
const char *cause_name(enum cause cause);
const char *cause_words(enum cause cause);

/*
 * What one more of an event points to, and the cycles that it costs: usually, and at the very most.
 */
struct clue {
	enum cause cause; /* CAUSE_UNEXPLAINED: nothing */
	double usual, most;
	bool counts_code_too;
};

struct clue clue_of(const struct cpu *cpu, const struct event *event);
/* The column of a generic event, or 0. */
unsigned int column_of(const struct captured_region *region, const char *generic,
		       unsigned int modes);

/* explain.c */
struct finding {
	enum cause cause;
	unsigned int row;
	double share; /* of a tail pass's extra time, on average */
	uint64_t passes; /* of the tail that show it */
	unsigned int column; /* of the event that measured it, or 0 */
	double extra; /* of that event, on average in those passes */
};

enum verdict { TAIL_EXPLAINED, TAIL_UNEXPLAINED, TAIL_NONE, TAIL_TOO_FEW };
/* Where .typical and .tail keep their percentiles. */
enum { AT_MEDIAN, AT_ORDINARY, AT_TAIL };

struct explanation {
	enum verdict verdict;
	percentile_t percentile;
	struct summary typical, tail;
	struct finding findings[CAUSES * MAX_ROWS];
	size_t finding_count;
	const char *next_preset; /* NULL if none would add anything */
	bool has_counts;
};

enum { LEAST_TAIL_PASSES = 5 };

/* A percentile of 0 is p99.9, or as near to it as there are passes for. Free it either way. */
int explain_tail(const struct selection *selection, percentile_t percentile,
		 struct explanation *explanation, struct rawpmu_error *error);
void explanation_free(struct explanation *explanation);

#endif
