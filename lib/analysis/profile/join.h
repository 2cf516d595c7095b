/* SPDX-License-Identifier: MIT */
/* Finding the pass of a region that each sample fell in. */
#ifndef ANALYSIS_PROFILE_JOIN_H
#define ANALYSIS_PROFILE_JOIN_H

#include "analysis/capture/capture.h"
#include "analysis/profile/mismatch.h"

/*
 * The set that a pass or a sample belongs to. If a tail is asked for, its passes are CHOSEN and the
 * others TYPICAL. Otherwise every pass is CHOSEN. A sample outside any pass is LEFT_OUT.
 */
enum set { CHOSEN, TYPICAL, SETS, LEFT_OUT = SETS };

/* All zeros stands for the whole run, in which every sample is CHOSEN. */
struct join {
	char *region;
	double slowest; /* The tail's share of the passes, by user-mode cycles; 0 for no tail. */

	uint8_t *sets; /* an enum set for each record of the timeline */
	uint32_t *pass_numbers; /* for each record too: samples of one pass have the same */
	uint64_t passes[SETS];
	double total_ns[SETS], total_cycles[SETS];
	int64_t least_cycles; /* of a pass in the tail */
	uint64_t unranked; /* Passes that were left out, since they have no count of cycles. */
	uint64_t dropped; /* Passes that never reached the capture. */
	bool loss_unknown; /* There may be more of those. */
	struct mismatch mismatch;
	/* A thread that has no samples, though by the other threads' passes it should have many. */
	uint64_t unsampled_tid;
};

/*
 * Puts each sample of @data in a set. Fails with ETIME if perf's clock is not a function of the
 * TSC, and with ENODATA if a tail is asked for of a region that did not count user-mode cycles.
 * Free @join even on failure.
 */
int join_passes(struct join *join, const struct perf_data *data, const struct capture *capture,
		const char *region, double slowest, struct rawpmu_error *error);
/* Whether no sample fell in a pass, for a reason that a longer run would not mend. */
bool join_has_failed(const struct join *join);
void join_free(struct join *join);

#endif
