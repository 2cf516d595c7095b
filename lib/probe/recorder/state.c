// SPDX-License-Identifier: MIT
/* What the probes ask of the library between passes, and when a pass does not end as it should. */
#include "probe/recorder/state.h"
#include "probe/recorder/attachments.h"
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/released.h"

void settle_region(struct region *region)
{
	struct recorder *r = region->recorder;
	bool is_on = region_is_on(region);

	r->handle.table.is_on = is_on;
	r->idle = region->settings;
	if (is_on && !region->skip)
		r->idle += r->thread + (r->prepare ? RAWPMU_STATE_LIBRARY_ : 0);
	settle_released_probes(region);
	region_set_limit(region);
	give_back(r, r->idle);
}

void skip_pass(struct region *region)
{
	if (--region->skip)
		give_back(region->recorder, region->recorder->idle);
	else
		settle_region(region);
}

/*
 * For a pass that ends and finds none open, as after a signal handler's. If the handler chose other
 * counters in the middle of this pass's enter, perf's indexes may now be a mixture.
 */
static void distrust_indexes(struct recorder *r)
{
	r->handle.table.locks = LOCKS_UNKNOWN;
}

static void forget_pass(struct recorder *r, uint64_t state, uint8_t opener)
{
	if (r->region->layout.values)
		forget_values(r);
	r->handle.record.opener = opener;
	r->region->ticket = 0;
	if (!is_open(r, state) && r->region->layout.chosen_from)
		distrust_indexes(r);
}

void abandon_pass(struct recorder *r, uint64_t state)
{
	if (!is_open(r, state) && !released_pass_is_open(r))
		return;
	forget_pass(r, state, OPENER_CLOSED);
	count_unrecorded(r, abandoned);
}

int rawpmu_ready_(struct rawpmu_region *handle)
{
	struct recorder *r = recorder_of(handle);
	uint64_t state;

	/* A fork wipes the recorder, and leaves the ring's first page. */
	if (!r->region && control_of(r)->settings.on)
		count_unrecorded(r, inherited);
	if (!r->region)
		return false;
	if (!is_owner(r)) {
		spoil_attachments(r, FOREIGN_TICKS);
		return false;
	}
	state = take_region(r);
	if (is_busy(r, state)) {
		spoil_attachments(r, 0);
		return false;
	}
	abandon_pass(r, state);
	region_obey(r->region);
	return true;
}

void rawpmu_leave_closed_(struct rawpmu_region *handle, uint64_t tag)
{
	struct recorder *r = recorder_of(handle);
	uint64_t state;

	if (!is_owner(r)) {
		spoil_attachments(r, FOREIGN_TICKS);
		count_unrecorded(r, foreign);
		return;
	}
	if (released_pass_is_open(r)) {
		leave_released_pass(handle, tag);
		return;
	}
	state = take_region(r);
	if (is_busy(r, state)) {
		count_unrecorded(r, nested);
	} else if (state == r->region->settings && r->region->skip) {
		skip_pass(r->region);
	} else {
		if (handle->record.opener == OPENER_CANCELLED)
			handle->record.opener = OPENER_CLOSED;
		else if (state != STATE_UNREADY)
			count_unrecorded(r, unmatched);
		distrust_indexes(r);
		give_back(r, state);
	}
}

/* A cancelled pass does not count against the sampling, and nor does a leave that follows it. */
void rawpmu_cancel(struct rawpmu_region *handle)
{
	struct recorder *r;
	uint64_t state;

	if (!handle || !handle->table.is_on || !is_owner(r = recorder_of(handle)))
		return;
	state = take_region(r);
	if (is_busy(r, state))
		return;
	forget_pass(r, state, OPENER_CANCELLED);
	give_back(r, r->region->skip ? STATE_UNREADY : r->idle);
}
