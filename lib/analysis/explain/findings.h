/* SPDX-License-Identifier: MIT */
/* The causes that are worth naming, in order, and the remainder. */
#ifndef ANALYSIS_EXPLAIN_FINDINGS_H
#define ANALYSIS_EXPLAIN_FINDINGS_H

#include "analysis/explain/ledger.h"

struct finding {
	enum cause cause;
	double share, low, high; /* Of the tail's extra time, with a 90% interval. */
	int percent; /* The share, rounded so that all the findings add up to 100. */
	double by_row[MAX_ROWS]; /* How its time is divided among the stages. */
	unsigned int row; /* The stage with most of it, or 0. */
	uint64_t passes; /* How many passes of the tail show it. */
	unsigned int column; /* The event that measured it, or 0. */
	double extra,
		ns_each; /* How many more of that event those passes had, and the cost of one. */
	enum cause rival; /* A cause that fits the same time about as well, or CAUSE_UNEXPLAINED. */
	bool with_misses; /* More work, whose own misses are part of it. */
};

/* CAUSE_UNEXPLAINED is the remainder. It comes first only if its .uncounted part is the largest. */
struct findings {
	struct finding list[CAUSES];
	size_t count;
	/* The shares that make up the remainder. */
	double uncounted, everyday, minor;
	double limited_to_ns; /* The limit on a disturbance, if that hid much time; otherwise 0. */
	enum cause
		everyday_cause; /* What most of the everyday variation is, or CAUSE_UNEXPLAINED. */
};

void rank_findings(const struct baseline *baseline, const struct tail *tail,
		   const struct ledger *ledger, struct findings *findings);
/* The share that named causes have. */
double explained_share(const struct findings *findings);

#endif
