/* SPDX-License-Identifier: MIT */
/*
 * The disturbance word changes whenever something disturbs the measured thread. Probes read it
 * before and after the code, and this file turns the two readings into flags.
 */
#ifndef COMMON_FORMAT_WORD_H
#define COMMON_FORMAT_WORD_H

#include "rawpmu_device.h"
#include "common/support/base.h"

/* Each kind is calibrated apart. The first is the inline probes of rawpmu 0.1.0. */
enum probe_kind { PROBE_RELEASED, PROBE_OUT_OF_LINE, PROBE_INLINE, PROBE_KINDS };

/* An out-of-line probe sets this bit in the second reading, to say which calibration applies. */
#define WORD_OUT_OF_LINE 0x8ULL

/* No event counts this fast, in counts per TSC tick. It bounds how soon a counter can wrap. */
enum { MOST_PER_TICK = 64 };

/* The mask of the word's field that counts in @unit. */
#define WORD_FIELD(unit, next_unit) ((next_unit) - (unit))

static inline enum probe_kind probe_kind_of(uint64_t second_reading, bool is_current)
{
	return second_reading & WORD_OUT_OF_LINE ? PROBE_OUT_OF_LINE :
	       is_current			 ? PROBE_INLINE :
						   PROBE_RELEASED;
}

/* The RAWPMU_* flags for two readings. With @perf, any change means a context switch. */
static inline unsigned int flags_between(bool perf, uint64_t before, uint64_t after)
{
	uint64_t state = before | after;
	uint64_t changes = (after & ~RAWPMU_WORD_STATE) - (before & ~RAWPMU_WORD_STATE);
	unsigned int flags = state & (RAWPMU_WORD_LOST | RAWPMU_WORD_STOPPED) ? RAWPMU_INVALID : 0;

	if (perf)
		return flags | (changes ? RAWPMU_PREEMPTED : 0);
	if (changes & WORD_FIELD(RAWPMU_WORD_FAULT, RAWPMU_WORD_INTERRUPT))
		flags |= RAWPMU_FAULTED;
	if (changes & WORD_FIELD(RAWPMU_WORD_INTERRUPT, RAWPMU_WORD_SWITCH))
		flags |= RAWPMU_INTERRUPTED;
	if (changes & WORD_FIELD(RAWPMU_WORD_SWITCH, RAWPMU_WORD_MIGRATION))
		flags |= RAWPMU_PREEMPTED;
	if (changes >= RAWPMU_WORD_MIGRATION || state & RAWPMU_WORD_AWAY)
		flags |= RAWPMU_MIGRATED;
	return flags;
}

/*
 * Whether counts that have these flags are still right. The module's counters run on through a
 * context switch, but perf reloads its counters and may move them.
 */
static inline bool counts_hold(bool perf, unsigned int flags)
{
	return !(flags & (RAWPMU_MIGRATED | RAWPMU_TOO_LONG | RAWPMU_INVALID |
			  (perf ? RAWPMU_PREEMPTED : 0)));
}

#endif
