/* SPDX-License-Identifier: MIT */
/* Writes a capture file. */
#ifndef ANALYSIS_CAPTURE_WRITER_H
#define ANALYSIS_CAPTURE_WRITER_H

#include "analysis/capture/packing.h"

struct range {
	uint64_t least, greatest;
};

static inline void range_add(struct range *range, uint64_t value)
{
	*range = (struct range){ MIN(range->least, value), MAX(range->greatest, value) };
}

/* So many bytes of records pack nearly as well as more, and stay in a core's own cache. */
enum { WANTED_CHUNK_BYTES = 512 << 10 };

/*
 * After a failure every call does nothing, so a full disk leaves whole chunks and one partial one.
 */
struct capture_writer {
	int fd;
	int failure; /* The errno value of the first failure, or 0. */
	struct column_writer *columns; /* It is made on first use. */
	/* These cover all the writer's files. */
	uint64_t described, passes, kept, dropped, abandoned, unmatched;
	bool has_nesting;
	uint64_t misplaced; /* Of the dropped, those of another thread, a child or a handler. */
	/* The rest are of the present file. */
	uint32_t streams;
	uint64_t bytes, clock_pairs;
	uint64_t clock_due; /* For the recorder: when the next pair is due, on CLOCK_MONOTONIC. */
	struct range pass_ticks, pair_ticks, pair_ns;
	bool has_news; /* It holds a pass, or says that some are missing. */
};

/* Writes the header. The caller closes @fd in the end. */
void writer_start(struct capture_writer *writer, int fd);
/* The same for another file, after writer_finish(). The totals and any failure go on. */
void writer_continue(struct capture_writer *writer, int fd);
void writer_add_origin(struct capture_writer *writer, const struct origin_payload *origin);
/* Returns the stream's number. */
uint32_t writer_add_stream(struct capture_writer *writer, uint32_t run, const char *description,
			   size_t bytes);
/* Fills in the payload's count, its range of TSC readings and its contents itself. */
void writer_add_passes(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const void *records, size_t count,
		       size_t record_bytes);
/*
 * The same, but packed, which destroys the records. There must be some. A thinned chunk's payload
 * comes with the range of TSC readings of all its passes.
 */
void writer_add_packed(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const struct record_layout *layout,
		       const struct chunk_contents *contents);
void writer_add_clock(struct capture_writer *writer, const struct clock_pair *pair);
/* Says that an unknown number of passes is missing. @reasons has a line for each cause. */
void writer_add_loss(struct capture_writer *writer, const char *reasons);
/* Writes the chunk that marks a capture as complete, and frees what packing needed. */
void writer_finish(struct capture_writer *writer);

#endif
