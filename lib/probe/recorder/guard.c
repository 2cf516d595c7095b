// SPDX-License-Identifier: MIT
#include "probe/recorder/guard.h"

uint64_t rawpmu_guard_ticket_(struct rawpmu_region *handle)
{
	struct region *region;
	struct recorder *r;
	uint64_t state, ticket;

	if (!handle || !is_owner(r = recorder_of(handle)))
		return 0;
	state = take_region(r);
	if (is_busy(r, state))
		return 0;
	region = r->region;
	abandon_pass(r, state);
	ticket = region->ticket = ++region->tickets;
	region->ticket_slot = r->slot;
	give_back(r, is_open(r, state) ? r->idle : state);
	return ticket;
}

void rawpmu_guard_record_(struct rawpmu_region *handle, uint64_t tag, uint64_t ticket)
{
	if (guard_may_leave(handle, ticket))
		rawpmu_record_(handle, tag);
}

void rawpmu_guard_cancel_(struct rawpmu_region *handle, uint64_t ticket)
{
	if (handle && is_owner(recorder_of(handle)) && ticket_is_good(recorder_of(handle), ticket))
		rawpmu_cancel(handle);
}
