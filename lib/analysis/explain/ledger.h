/* SPDX-License-Identifier: MIT */
/* The tail's extra time, added up by cause, by stage and by pass. */
#ifndef ANALYSIS_EXPLAIN_LEDGER_H
#define ANALYSIS_EXPLAIN_LEDGER_H

#include "analysis/explain/division.h"

/* Every time is in nanoseconds. */
struct ledger {
	double ns[PARTS_OF_TIME], total_ns;
	double by_row[PARTS_OF_TIME][MAX_ROWS];
	/* The sums with other prices that fit, and with other passes as well. */
	double repriced[DRAWS][PARTS_OF_TIME], resampled[DRAWS][PARTS_OF_TIME];
	double column_ns[MAX_COLUMNS];
	/* Each event's extra count in the passes in which it was raised, and their number. */
	double column_extra[MAX_COLUMNS], column_passes[MAX_COLUMNS];
	double work_ns; /* The time of the passes whose misses were put down to their work. */
	double disturbance_limit_ns;
	double uncounted_ns; /* The time that limits kept out of the sums. */
	float (*by_pass)[PARTS_OF_TIME]; /* For each of the tail's passes, with no limit. */
};

/* It sorts the tail's incidents. The caller frees .by_pass, even on failure. */
int fill_ledger(const struct baseline *baseline, struct tail *tail, struct ledger *ledger,
		struct rawpmu_error *error);

#endif
