/* SPDX-License-Identifier: MIT */
/* Writes a capture file. */
#ifndef ANALYSIS_CAPTURE_WRITER_H
#define ANALYSIS_CAPTURE_WRITER_H

#include "analysis/capture/format.h"

/*
 * After a failure every call does nothing, so a full disk leaves whole chunks and one partial one.
 */
struct capture_writer {
	int fd;
	int failure; /* The errno value of the first failure, or 0. */
	uint32_t streams;
	uint64_t passes, dropped, abandoned, unmatched, bytes;
	uint64_t misplaced; /* Of the dropped, those of another thread, a child or a handler. */
	uint64_t clock_pairs;
	uint64_t clock_due; /* For the recorder: when the next pair is due, on CLOCK_MONOTONIC. */
};

/* Writes the header. The caller closes @fd in the end. */
void writer_start(struct capture_writer *writer, int fd);
/* Returns the stream's number. */
uint32_t writer_add_stream(struct capture_writer *writer, uint32_t run, const char *description,
			   size_t bytes);
/* Fills in the payload's count, its range of TSC readings and its contents itself. */
void writer_add_passes(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const void *records, size_t count,
		       size_t record_bytes);
void writer_add_clock(struct capture_writer *writer, const struct clock_pair *pair);
/* Says that an unknown number of passes is missing. @reasons has a line for each cause. */
void writer_add_loss(struct capture_writer *writer, const char *reasons);
/* Writes the chunk that marks a capture as complete. */
void writer_finish(struct capture_writer *writer);

#endif
