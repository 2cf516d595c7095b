/* SPDX-License-Identifier: MIT */
/*
 * A region's handle: the memory that the inline probes read and write. Programs have the offsets of
 * its members up to .readings compiled in, from rawpmu/region.h, so none of those may move.
 */
#ifndef PROBE_RECORDER_HANDLE_H
#define PROBE_RECORDER_HANDLE_H

#include "common/format/ring.h"
#include "probe/session/handle.h"

/* Which code a probe runs. The unrolled code for N counters is PATH_TSC - N. */
enum { PATH_NONE, PATH_FOUR, PATH_TSC = PATH_FOUR + UNROLLED_COUNTERS, PATH_GENERAL };
enum { REGION_PRIVATE_BYTES = 17 * RING_PAGE };

/* A fork wipes it, and all zeros is a region that records nothing. */
struct rawpmu_region {
	char counters[offsetof(struct rawpmu, session)]; /* copied from the session's handle */
	const void *word; /* the session's disturbance word */
	uint32_t fast_generation; /* .generation when the four-counter fast path applies; else 0 */
	uint32_t generation; /* of the ring's settings that are in force */
	uint64_t opening; /* the record's .path, .mark_path and .cursor at the start of a pass */
	uint64_t skip; /* the passes to leave out before the next sample */
	uint32_t mark_bytes, reserved[3];
	struct record record; /* the open pass */
	char readings[(1 << 16) + 512]; /* the rest of it, with room for any 16-bit cursor */

	uint64_t head; /* records written so far */
	uint64_t limit; /* until .head reaches this, publishing needs no housekeeping */
	char *slot; /* where in the ring the next record goes */
	uint64_t record_words;
	uintptr_t thread; /* thread_pointer() of the one thread that may record */
	struct region *region;
};

/* The ring's first page, with its settings and its head, is mapped again just after the handle. */
static inline struct ring *control_of(struct rawpmu_region *handle)
{
	return (struct ring *)((char *)handle + REGION_PRIVATE_BYTES);
}

/* Returns a handle for @region whose probes are off, or NULL if memory ran out. */
struct rawpmu_region *region_handle_acquire(struct region *region);
/* Points the probes at @session's counters, for passes with this @layout. */
void region_handle_configure(struct rawpmu_region *handle, const struct session *session,
			     const struct record_layout *layout);
/* Turns the probes off, and unmaps the ring's first page. */
void region_handle_reset(struct rawpmu_region *handle);
/* Resets the handle, and lets a later region reuse it. */
void region_handle_release(struct rawpmu_region *handle);

#endif
