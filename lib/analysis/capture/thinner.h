/* SPDX-License-Identifier: MIT */
/* Chooses which passes of a stream to keep whole, and counts the others. */
#ifndef ANALYSIS_CAPTURE_THINNER_H
#define ANALYSIS_CAPTURE_THINNER_H

#include "analysis/capture/stream.h"
#include "analysis/capture/writer.h"

enum { MOST_CONTEXT = 1000 };

/* Keeps each slow pass with the @context before it. NULL if memory ran out. */
struct thinner *thinner_new(const struct stream *stream, unsigned int context);
void thinner_free(struct thinner *thinner);
/* Adds the next pass to the present chunk. False if memory ran out. */
bool thinner_add(struct thinner *thinner, const struct record *record, uint64_t sequence,
		 const struct passes_payload *chunk, int64_t slower_than_ns);
bool thinner_is_full(const struct thinner *thinner);
/* Writes the present chunk, which must have a pass, and begins another. */
void thinner_flush(struct thinner *thinner, struct capture_writer *writer, uint32_t stream,
		   const struct passes_payload *chunk);

#endif
