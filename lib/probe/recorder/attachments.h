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

/*
 * Adds the ended pass's values and arrival time to the @copy of its record, which a reader may be
 * loading. Whether they are spoiled is asked last, since a signal handler can come during this.
 */
static inline void copy_attachments(struct recorder *r, char *copy)
{
	struct attachments *given = &r->handle.attachments;
	const struct record *record = &r->handle.record;
	int64_t *to = (int64_t *)(copy + 8 * (size_t)(r->record_words - given->value_count));
	int64_t arrival = __atomic_load_n(&record->attached, __ATOMIC_ACQUIRE) == ATTACHED_ARRIVAL ?
				  __atomic_load_n(&given->arrival, __ATOMIC_ACQUIRE) :
				  RAWPMU_NO_COUNT;

	for (size_t i = given->value_count; i--;) {
		__atomic_store_n(&to[i], __atomic_load_n(&given->values[i], __ATOMIC_ACQUIRE),
				 __ATOMIC_RELEASE);
		given->values[i] = RAWPMU_NO_COUNT;
	}
	if (unlikely(record->tsc[0] <= __atomic_load_n(&given->spoiled_until, __ATOMIC_RELAXED))) {
		for (size_t i = given->value_count; i--;)
			__atomic_store_n(&to[i], RAWPMU_NO_COUNT, __ATOMIC_RELEASE);
	} else if (arrival != RAWPMU_NO_COUNT && record->opener == OPENER_CURRENT &&
		   record->cursor == given->last_cursor) {
		__atomic_store_n((uint64_t *)(copy + offsetof(struct record, path)),
				 pack_arrival(arrival), __ATOMIC_RELEASE);
	}
}

#endif
