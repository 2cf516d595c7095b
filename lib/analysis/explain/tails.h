/* SPDX-License-Identifier: MIT */
/* The percentiles at which a tail may start, and the choice among them. */
#ifndef ANALYSIS_EXPLAIN_TAILS_H
#define ANALYSIS_EXPLAIN_TAILS_H

#include "analysis/stats/summary.h"

enum { LEAST_TAIL_PASSES = 5 };
/* Indexes into the percentiles of tails_request(). */
enum { AT_MEDIAN, AT_P90 };

/* One that has no percentile is none. */
struct tail_start {
	percentile_t percentile;
	int64_t ns;
};

/* Asks for the median of every value, and for each start of a tail. @asked may be 0. */
struct summary_request tails_request(percentile_t asked);

/* The rest take the whole pass's time, from a summary of that request. */

/* The tail that was @asked for, or else p99.9 or the nearest percentile that has one. */
struct tail_start choose_tail(const struct series *ns, percentile_t asked);
/*
 * The slowest messages of a flow may be only those with the slow passes, though many more wait
 * behind them. This widens @tail as long as it keeps half of its extra time.
 */
struct tail_start tail_with_followers(const struct series *ns, struct tail_start tail);
/* The tail of a thinned region can start no lower than this, where the whole passes do. */
struct tail_start kept_tail(const struct summary *all);
bool has_enough_passes(const struct series *ns, percentile_t percentile);
/* Whether passes from @least_ns on are far enough above the median to be a tail. */
bool is_a_tail(const struct series *ns, int64_t least_ns);
/* The widest tail that holds @tail, and is still clearly slow. */
struct tail_start wider_tail(const struct series *ns, struct tail_start tail);
/* The widest tail within @tail that is far slower than it. */
struct tail_start narrower_tail(const struct series *ns, struct tail_start tail);

#endif
