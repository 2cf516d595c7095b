/* SPDX-License-Identifier: MIT */
/* Reads a chunk of passes, in whichever form it was stored. */
#ifndef ANALYSIS_CAPTURE_UNPACK_H
#define ANALYSIS_CAPTURE_UNPACK_H

#include "analysis/capture/capture.h"
#include "analysis/capture/packing.h"

struct room {
	void *memory;
	size_t bytes;
};

/* It starts as zeros, and serves one thread. */
struct unpacker {
	/* All of the latest chunk, of which only the records from its .skipped on are wanted. */
	struct chunk_contents contents;
	struct passes_payload payload;
	ZSTD_DCtx *zstd;
	struct room stored, frame, records, kept, histograms, buckets;
};

int unpack_chunk(struct unpacker *unpacker, const struct capture *capture,
		 struct passes_chunk *chunk, struct rawpmu_error *error);
void unpacker_free(struct unpacker *unpacker);

#endif
