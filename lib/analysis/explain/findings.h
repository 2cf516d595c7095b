/* SPDX-License-Identifier: MIT */
/* The causes that are worth naming, in order, and the remainder. */
#ifndef ANALYSIS_EXPLAIN_FINDINGS_H
#define ANALYSIS_EXPLAIN_FINDINGS_H

#include "analysis/explain/ledger.h"
#include "analysis/flow/backlog.h"

#define LEAST_SHARE 0.1 /* A cause with less of the extra time is not named. */

/* Why some passes at the head of a queue were slow. Its row and column are their own region's. */
struct own_cause {
	enum cause cause;
	unsigned int row, column;
	double extra;
};

/* What held up a queue. */
struct queueing {
	enum holdup_kind kind;
	unsigned int hop;
	uint64_t times; /* How many holdups of that kind matter. The rest is of the worst. */
	const struct stream *stream;
	uint64_t tag, passes;
	int64_t unix_ns, ns, usual_ns;
	struct own_cause own, of_all;
};

static inline bool has_own_cause(const struct queueing *q)
{
	return q->kind == HOLDUP_SLOW_PASS || q->kind == HOLDUP_SLOWER_PASSES;
}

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
	struct queueing queueing; /* For CAUSE_QUEUEING. */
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
/* These three build a list by other means. The remainder comes last, after the shares of its parts.
 */
void divide_among_rows(struct finding *finding, const double by_row[MAX_ROWS], double total);
void add_finding(struct findings *findings, const struct finding *finding);
void add_remainder(struct findings *findings, const struct finding *remainder);
/* The share that named causes have. */
double explained_share(const struct findings *findings);

#endif
