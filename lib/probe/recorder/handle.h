/* SPDX-License-Identifier: MIT */
/*
 * A region's handle: the memory that the inline probes read and write. Programs have its offsets
 * compiled in, from rawpmu/abi.h or as in probe/released/region.h, so no member may move.
 */
#ifndef PROBE_RECORDER_HANDLE_H
#define PROBE_RECORDER_HANDLE_H

#include "common/format/ring.h"
#include "probe/session/handle.h"

/* Which code a released probe runs. The unrolled code for N counters is PATH_TSC - N. */
enum { PATH_NONE, PATH_FOUR, PATH_TSC = PATH_FOUR + INLINE_COUNTERS, PATH_GENERAL };
enum { REGION_PRIVATE_BYTES = 17 * RING_PAGE };

/* What rawpmu_set() and rawpmu_arrived() have given the open pass. It has a cache line. */
struct attachments {
	int64_t values[RAWPMU_MAX_VALUES], arrival;
	const void *open_pass; /* the routine that follows the resetting of the values */
	uint64_t spoiled_until; /* a pass that began before this TSC may have another's */
	uint32_t value_count, last_cursor; /* from the layout */
};

/* What a program's pointer leads to. The probes of every release share its table and its record. */
struct rawpmu_region {
	struct counter_table table; /* the session's, or the part of it that the next pass reads */

	/* Only the released probes use these. */
	const void *word;
	uint32_t fast_generation; /* .generation when their four-counter path applies; else 0 */
	uint32_t generation; /* of the ring's settings that are in force */
	uint64_t released_opening;
	uint64_t skip; /* always 0, since they would count cancelled passes against it */
	uint32_t mark_bytes, unused;

	uint64_t opening; /* the record's last 8 bytes at the start of a pass */
	struct record record; /* the open pass */
	char readings[(1 << 16) + 520]; /* the rest of it, with room for any 16-bit cursor */
	struct attachments attachments;
};

/*
 * The handle, and what lies before it. A fork wipes it, and all zeros records nothing. The handle
 * is placed so that three stages of four counters need four cache lines in all.
 *
 * Only the owner writes .state, always with one instruction, so a signal handler finds it whole:
 *
 *	thread + settings	ready for a pass. The ring's settings are odd while it is on.
 *	settings		switched off, or the next pass is not sampled
 *	thread			a pass is open
 *	thread + STATE_BUSY	the library is at work on the region, and a handler must keep out
 *	STATE_UNREADY		the next enter must ask the library
 *
 * A state that has the thread in it may have RAWPMU_STATE_LIBRARY_ added.
 */
struct recorder {
	const void *prepare, *enter_reads, *mark_reads, *leave_reads;
	uint64_t perf_word;
	struct region *region;
	uintptr_t thread; /* thread_pointer() of the one thread that may record */
	uint64_t foreign_tsc; /* when another thread last ran the released probes */

	uint64_t state;
	const volatile uint64_t *word;
	char *slot; /* where in the ring the next record goes */
	/* Below these, a record with counters and one without need no housekeeping. */
	char *limit, *short_limit;
	uint64_t idle; /* the state between passes */
	uint32_t record_words, mark_bytes;

	struct rawpmu_region handle;
};

/* For this many ticks after another thread's probe, the owner's record may be overwritten unseen.
 */
#define FOREIGN_TICKS BIT(28)

enum { STATE_BUSY = 1, STATE_UNREADY = 1 };

static inline struct recorder *recorder_of(struct rawpmu_region *handle)
{
	return (struct recorder *)((char *)handle - offsetof(struct recorder, handle));
}

/* The ring's first page, with its settings and its head, is mapped again just after the handle. */
static inline struct ring *control_of(struct recorder *recorder)
{
	return (struct ring *)((char *)recorder + REGION_PRIVATE_BYTES);
}

/* Returns a recorder for @region whose probes are off, or NULL if memory ran out. */
struct recorder *recorder_acquire(struct region *region);
/* Points the probes at @session's counters, for passes with this @layout. */
void recorder_configure(struct recorder *recorder, const struct session *session,
			const struct record_layout *layout);
/* Turns the probes off, and unmaps the ring's first page. */
void recorder_reset(struct recorder *recorder);
/* Turns the probes off for good. */
void recorder_release(struct recorder *recorder);

#endif
