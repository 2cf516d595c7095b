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
	struct step *heap; /* The next pass of each stream. */
	size_t count;
	/* Of the stream of the latest step: whether it has more, and when the next starts. */
	bool continues;
	uint64_t next_tsc;
	uint64_t coming_tag; /* That of one of its next few passes, for prefetching. */
};

/* Sweeps @count regions, whose records are at @records. False if memory ran out. */
bool sweep_start(struct sweep *sweep, struct records *records, unsigned int count);
/* Returns false after the last pass. */
bool sweep_next(struct sweep *sweep, struct step *step);
void sweep_end(struct sweep *sweep);

#endif
