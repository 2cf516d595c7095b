/* SPDX-License-Identifier: MIT */
/* What two readings of the disturbance word mean, for spans and for recorded passes alike. */
#ifndef WORD_H
#define WORD_H

#include "rawpmu_device.h"
#include "common/support/base.h"

/* Set in the last reading by a probe that was called and not inlined, and so has its own cost. */
#define WORD_OUT_OF_LINE 0x8ULL
enum { INLINE, OUT_OF_LINE, FLAVOURS };

/* No event counts as many as this in a tick of the TSC. */
enum { MOST_PER_TICK = 64 };

#define WORD_FIELD(unit, next_unit) ((next_unit) - (unit))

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
 * The module's counters run on through a context switch. perf reloads its own, and may move them.
 */
static inline bool counts_hold(bool perf, unsigned int flags)
{
	return !(flags & (RAWPMU_MIGRATED | RAWPMU_TOO_LONG | RAWPMU_INVALID |
			  (perf ? RAWPMU_PREEMPTED : 0)));
}

#endif
