/* SPDX-License-Identifier: MIT */
/* Turns the records of a chunk into passes. */
#ifndef ANALYSIS_CAPTURE_DECODER_H
#define ANALYSIS_CAPTURE_DECODER_H

#include "analysis/capture/passes.h"
#include "analysis/capture/unpack.h"

/* The caller sets only .selection. */
struct decoder {
	const struct selection *selection;
	const struct captured_region *region;
	const struct stream *stream;
	double ns_per_tick;
	struct pass pass;
};

/*
 * Visits the selected passes of a chunk that is unpacked. *@last_end is the TSC at which the
 * stream's previous pass ended, or 0 if that is unknown, and is kept up to date.
 */
void decode_chunk(struct decoder *decoder, const struct passes_chunk *chunk,
		  const struct unpacker *unpacked, uint64_t *last_end, pass_visitor *visit,
		  void *data);
/* Fills in .pass from one record, but for its .sequence, .position and .idle_ticks. */
void decode_record(struct decoder *decoder, const struct stream *stream,
		   const struct record *record);

#endif
