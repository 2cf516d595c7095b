/* SPDX-License-Identifier: MIT */
/*
 * Tickets, by which a C++ guard tells its own pass from one that has replaced it. A ticket is good
 * until a pass is recorded, abandoned or cancelled, or the next ticket is given out.
 */
#ifndef PROBE_RECORDER_GUARD_H
#define PROBE_RECORDER_GUARD_H

#include "probe/recorder/state.h"

static inline bool ticket_is_good(const struct recorder *r, uint64_t ticket)
{
	return ticket == r->region->ticket && r->slot == r->region->ticket_slot;
}

/*
 * For a guard that has found a pass open. If that is another's, the leave is counted as unmatched.
 * It has overwritten the pass's last readings, which the pass's own leave will take again.
 */
static inline bool guard_may_leave(struct rawpmu_region *handle, uint64_t ticket)
{
	if (ticket_is_good(recorder_of(handle), ticket))
		return true;
	count_unrecorded(recorder_of(handle), unmatched);
	return false;
}

#endif
