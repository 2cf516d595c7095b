/* SPDX-License-Identifier: MIT */
/* The library's side of rawpmu_set() and rawpmu_arrived(). */
#ifndef PROBE_RECORDER_ATTACHMENTS_H
#define PROBE_RECORDER_ATTACHMENTS_H

#include "probe/recorder/region.h"

#include <x86intrin.h>

/*
 * Enter resets the values too, but just before it opens the pass. A signal handler's pass in
 * between must leave none behind.
 */
static inline void forget_values(struct recorder *r)
{
	for (unsigned int i = 0; i < RAWPMU_MAX_VALUES; i++)
		r->handle.attachments.values[i] = RAWPMU_NO_COUNT;
}

/* For a caller whose probes are refused, but whose rawpmu_set() may write for @ticks more. */
static inline void spoil_attachments(struct recorder *r, uint64_t ticks)
{
	uint64_t *until = &r->handle.attachments.spoiled_until, now = __rdtsc();

	if (now + ticks > __atomic_load_n(until, __ATOMIC_RELAXED))
		__atomic_store_n(until, now + ticks, __ATOMIC_RELAXED);
}

/* Adds the ended pass's values and arrival time to the @copy of its record in the ring. */
void copy_attachments(struct region *region, char *copy);

#endif
