/* SPDX-License-Identifier: MIT */
/* Goes through the chunks of a capture's files, and lists those that hold passes. */
#ifndef ANALYSIS_CAPTURE_READER_H
#define ANALYSIS_CAPTURE_READER_H

#include "analysis/capture/capture.h"

/* A chunk of passes with its head, which is needed only while the capture is opened. */
struct listed_chunk {
	struct passes_chunk chunk;
	struct passes_payload head;
	uint32_t passes; /* How many it stands for, which is .head.count unless it is thinned. */
	int64_t slower_than_ns;
	int64_t clocked_ns; /* The latest Unix time that its file had before it, or INT64_MIN. */
};

/* It starts as zeros. */
struct listing {
	struct listed_chunk *chunks;
	size_t count;
	void *described; /* A tree of the streams that a later file may go on with. */
};

/* Adds one of the capture's files to its streams, clocks and losses, and to the listing. */
int read_file(struct capture *capture, size_t file, struct listing *listing,
	      struct rawpmu_error *error);
void listing_free(struct listing *listing);

#endif
