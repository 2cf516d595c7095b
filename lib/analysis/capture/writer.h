/* SPDX-License-Identifier: MIT */
#ifndef CAPTURE_WRITER_H
#define CAPTURE_WRITER_H

#include "analysis/capture/format.h"

/*
 * After a failure every call does nothing, so a full disk leaves whole chunks and one partial one.
 */
struct capture_writer {
	int fd;
	int failure; /* an errno value */
	uint32_t streams;
	uint64_t passes, dropped, bytes;
};

void writer_start(struct capture_writer *writer, int fd);
/* Returns the stream's number. */
uint32_t writer_add_stream(struct capture_writer *writer, uint32_t run, const char *description,
			   size_t bytes);
void writer_add_passes(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const void *records, size_t count,
		       size_t record_bytes);
void writer_finish(struct capture_writer *writer);

#endif
