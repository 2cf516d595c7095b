/* SPDX-License-Identifier: MIT */
/* Copies records out of a ring that is being written. */
#ifndef ANALYSIS_LIVE_COPY_H
#define ANALYSIS_LIVE_COPY_H

#include "analysis/live/live.h"

enum { BATCH_BYTES = 256 << 10 }; /* The size of live.buffer. */

/*
 * Copies up to @most records from sequence number *@next on, and returns how many. Records that
 * were overwritten before or during the copy are skipped, and are added to *@dropped.
 */
size_t ring_copy(const struct ring *ring, const char *records, uint64_t capacity,
		 size_t record_bytes, uint64_t *next, uint64_t *dropped, void *to, size_t most);
/*
 * Puts a still copy in the ring's place, which holds an unbroken series of passes. Copying outruns
 * any writer, and packing does not. False if memory ran out.
 */
bool freeze_ring(struct live *live, struct live_ring *ring);

#endif
