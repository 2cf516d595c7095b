/* SPDX-License-Identifier: MIT */
/*
 * Reads a recorded region in shares, which are runs of chunks that make one batch each. Several
 * threads read a share each at once, and have ended before the first of those batches is given.
 */
#ifndef ANALYSIS_READER_SHARES_H
#define ANALYSIS_READER_SHARES_H

#include "analysis/reader/batch.h"

enum { MOST_SHARES = 4 };

struct share {
	const struct batch_source *source;
	size_t first_chunk, chunk_count, records;
	struct ArrowArray array; /* It stays released if the share has no selected pass. */
	int result;
	struct rawpmu_error error;
};

/* All zeros is the start of a region. */
struct shares {
	size_t next_chunk, given, count;
	struct share list[MOST_SHARES];
};

/* Leaves @array released after the region's last batch. */
int shares_next(struct shares *shares, const struct batch_source *source, struct ArrowArray *array,
		struct rawpmu_error *error);
/* Frees the batches that were not given, and goes back to the start. */
void shares_reset(struct shares *shares);

#endif
