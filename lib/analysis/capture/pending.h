/* SPDX-License-Identifier: MIT */
/* Gathers a stream's passes into chunks that are large enough to pack well. */
#ifndef ANALYSIS_CAPTURE_PENDING_H
#define ANALYSIS_CAPTURE_PENDING_H

#include "analysis/capture/thinner.h"

/* The caller sets the first group of fields, and may change the last two of them at any time. */
struct pending {
	const struct stream *stream;
	unsigned int context;
	uint32_t number; /* The stream's, in the writer's present file. */
	int64_t slower_than_ns; /* 0 keeps every pass. It cannot change to or from that. */

	struct passes_payload payload;
	bool is_open;
	uint64_t passes;
	int64_t threshold_ns; /* Of the open chunk. */
	char *records;
	size_t room;
	struct thinner *thinner;
};

/* As writer_add_passes(), but it writes only when a chunk is full, or cannot take these passes. */
void pending_add(struct pending *pending, struct capture_writer *writer,
		 const struct passes_payload *payload, const void *records, size_t count);
void pending_flush(struct pending *pending, struct capture_writer *writer);
void pending_free(struct pending *pending);

#endif
