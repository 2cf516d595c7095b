/* SPDX-License-Identifier: MIT */
/* Goes through the passes of several regions together: run by run, and in order of their starts. */
#ifndef ANALYSIS_FLOW_SWEEP_H
#define ANALYSIS_FLOW_SWEEP_H

#include "analysis/flow/records.h"

/* One pass. Of passes that start together, that of the earlier region comes first. */
struct step {
	uint64_t start_tsc, end_tsc, tag;
	const struct block *block;
	uint32_t index, run;
	unsigned int hop; /* Its region's place among those that are swept. */
};

struct sweep {
	struct records *records;
	struct step *steps, **heap; /* The present pass of each stream. */
	size_t count;
	bool has_begun;
};

/* Sweeps @count regions, whose records are at @records. False if memory ran out. */
bool sweep_start(struct sweep *sweep, struct records *records, unsigned int count);
/* The step is valid until the next call. It is NULL after the last pass. */
const struct step *sweep_next(struct sweep *sweep);
/* When the next pass of the step's stream starts, or UINT64_MAX if there is none. */
uint64_t next_start(struct sweep *sweep, const struct step *step);
void sweep_end(struct sweep *sweep);

#endif
