// SPDX-License-Identifier: MIT
#include "probe/recorder/released.h"
#include "probe/recorder/attachments.h"
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/state.h"
#include "probe/released/region.h"

#include <x86intrin.h>

#define PATHS 0xffffULL
#define OPENER 0xffff0000ULL

/* The library must see the end of a pass to count it against the sampling, so each one is timed. */
void settle_released_probes(struct region *region)
{
	struct rawpmu_region *handle = &region->recorder->handle;
	uint64_t opening = handle->opening & ~OPENER;

	if (region->skip && handle->table.fence != RAWPMU_FENCE_NONE)
		opening = (opening & ~PATHS) | PATH_TSC | PATH_TSC << 8;
	handle->released_opening = opening;
	handle->generation = region->settings >> 32;
	handle->fast_generation = (uint8_t)opening == PATH_FOUR ? handle->generation : 0;
	if (!region_is_on(region))
		handle->record.path = handle->record.mark_path = PATH_NONE;
}

void leave_released_pass(struct rawpmu_region *handle, uint64_t tag)
{
	released_leave(handle, tag);
}

int rawpmu_sync_(struct rawpmu_region *handle)
{
	struct recorder *r = recorder_of(handle);

	/* With no path, this thread's leave will not come to be counted. */
	if (!is_owner(r) && r->thread && handle->record.path == PATH_NONE)
		count_unrecorded(r, foreign);
	return rawpmu_ready_(handle);
}

/* While recording is off, enter returns at once, so a leave may then end a much older pass. */
static bool may_have_been_switched(const struct region *region)
{
	struct ring *control = control_of(region->recorder);
	const volatile struct ring_settings *now = &control->settings;

	return settings_word(control) != region->settings &&
	       (!now->on || (now->one_in == region->one_in && now->request == control->answered));
}

/* Nothing keeps a signal handler's released probes out of the record, even while it is copied. */
static void publish_open_pass(struct region *region, uint64_t tag, uint64_t nested_before)
{
	struct recorder *r = region->recorder;
	struct record *record = &r->handle.record;
	uint64_t foreign_tsc = __atomic_load_n(&r->foreign_tsc, __ATOMIC_RELAXED);

	if (foreign_tsc && (int64_t)(record->tsc[0] - foreign_tsc) < (int64_t)FOREIGN_TICKS)
		record->word[0] |= RAWPMU_WORD_LOST;
	record->tag = tag;
	publish_copy(region);
	if (r->slot && region->layout.values)
		copy_attachments(r, r->slot);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (region->nested_passes == nested_before && record->opener == OPENER_CLOSED) {
		publish_commit(region);
		return;
	}
	count_unrecorded(r, abandoned);
	give_back(r, r->idle);
}

void rawpmu_publish_(struct rawpmu_region *handle, uint64_t tag)
{
	struct recorder *r = recorder_of(handle);
	struct region *region;
	uint64_t state, nested;
	bool was_open;

	if (!is_owner(r)) {
		__atomic_store_n(&r->foreign_tsc, __rdtsc(), __ATOMIC_RELAXED);
		count_unrecorded(r, foreign);
		return;
	}
	if (is_open(r, r->state) && handle->record.opener == OPENER_CURRENT) {
		rawpmu_record_(handle, tag);
		return;
	}
	region = r->region;
	nested = __atomic_load_n(&region->nested_passes, __ATOMIC_ACQUIRE);
	state = take_region(r);
	if (is_busy(r, state)) {
		handle->record.opener = OPENER_CLOSED;
		__atomic_store_n(&region->nested_passes, nested + 1, __ATOMIC_RELEASE);
		count_unrecorded(r, nested);
		return;
	}
	if (may_have_been_switched(region)) {
		abandon_pass(r, state);
		region_obey(region);
		return;
	}
	was_open = released_pass_is_open(r);
	handle->record.opener = OPENER_CLOSED;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (was_open && region->skip) {
		skip_pass(region);
	} else if (was_open) {
		publish_open_pass(region, tag, nested);
	} else {
		count_unrecorded(r, unmatched);
		give_back(r, r->idle);
	}
}
