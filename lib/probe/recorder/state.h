/* SPDX-License-Identifier: MIT */
/*
 * Moving a region between the states that handle.h lists. The library takes a region before it
 * changes anything in it, and settles it afterwards, so a signal handler never finds it half done.
 */
#ifndef PROBE_RECORDER_STATE_H
#define PROBE_RECORDER_STATE_H

#include "probe/recorder/region.h"

static inline bool is_owner(const struct recorder *r)
{
	return r->thread == thread_pointer();
}

static inline bool is_open(const struct recorder *r, uint64_t state)
{
	return (state & ~(uint64_t)RAWPMU_STATE_LIBRARY_) == r->thread;
}

static inline bool is_busy(const struct recorder *r, uint64_t state)
{
	return is_open(r, state - STATE_BUSY);
}

/* The released probes know nothing of the state. Their enter leaves its mark in the record. */
static inline bool released_pass_is_open(const struct recorder *r)
{
	const volatile struct record *record = &r->handle.record;

	return record->path != PATH_NONE && record->opener == OPENER_RELEASED;
}

/*
 * Makes the region busy, and returns the state that it had. If that was busy too, this is a signal
 * handler, which must leave the region alone. No other CPU writes the state, so no lock is needed.
 */
static inline uint64_t take_region(struct recorder *r)
{
	uint64_t state = r->state;

	__asm__ volatile("1: cmpxchg %2, %1\njnz 1b"
			 : "+&a"(state), "+m"(r->state)
			 : "r"(r->thread + STATE_BUSY)
			 : "cc", "memory");
	return state;
}

/* Ends the library's work on the region. */
static inline void give_back(struct recorder *r, uint64_t state)
{
	__atomic_store_n(&r->state, state, __ATOMIC_RELEASE);
}

/* Counts a pass in the ring's first page, which is mapped even while the events change. */
#define count_unrecorded(recorder, why) \
	__atomic_fetch_add(&control_of(recorder)->unrecorded.why, 1, __ATOMIC_RELAXED)

/* Works out the idle state from the settings and the sampling, and gives the region back. */
void settle_region(struct region *region);
/* Counts a pass that the sampling leaves out, and gives back the region, which must be taken. */
void skip_pass(struct region *region);
/* Forgets and counts the pass, if any, that was open when the region was taken in @state. */
void abandon_pass(struct recorder *r, uint64_t state);

#endif
