// SPDX-License-Identifier: MIT
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"

#include <string.h>

static bool any_pass_is_open(const struct session *s)
{
	for (const struct region *region = s->regions; region; region = region->next)
		if (region->handle->record.path != PATH_NONE)
			return true;
	return false;
}

static void answer(struct ring *ring, uint32_t request, const struct rawpmu_error *error)
{
	ring->answer = *error;
	__atomic_store_n(&ring->answered, request, __ATOMIC_RELEASE);
}

/* Gives the region a new ring with the old one's settings. The old one stays mapped, to answer in.
 */
static void replace_ring(struct region *region, struct rawpmu_error *outcome)
{
	struct ring *old;

	region->previous = ring_take(&region->file);
	old = region->previous.ring;
	if (!old)
		return;
	region->one_in = __atomic_load_n(&old->one_in, __ATOMIC_RELAXED);
	if (region_start(region, __atomic_load_n(&old->on, __ATOMIC_RELAXED), outcome))
		session_add_note(region->session, "region '%s' is no longer recorded: %s",
				 region->name, outcome->text);
	__atomic_store_n(&old->finished, true, __ATOMIC_RELEASE);
}

void regions_try_change(struct session *s)
{
	char events[sizeof(((struct ring *)0)->events)] = "";
	struct rawpmu_error outcome = { 0 };
	uint64_t changed_at = s->changed_at;
	int saved_errno = errno;

	if (any_pass_is_open(s)) {
		for (struct region *region = s->regions; region; region = region->next)
			region_set_limit(region);
		return;
	}
	for (struct region *region = s->regions; region; region = region->next) {
		if (region->change_waits)
			memcpy(events, region->file.ring->events, sizeof(events) - 1);
		region->change_waits = false;
		region_count_smis(region, false);
	}
	session_change_events(s, events, &outcome);
	for (struct region *region = s->regions; s->changed_at != changed_at && region;
	     region = region->next)
		replace_ring(region, &outcome);
	/* Answer last, so that the command that asked finds every new ring. */
	for (struct region *region = s->regions; region; region = region->next) {
		struct ring *asked = region->previous.ring ? region->previous.ring :
							     region->file.ring;

		if (asked)
			answer(asked, __atomic_load_n(&asked->request, __ATOMIC_ACQUIRE), &outcome);
		ring_finish(&region->previous);
		region_set_limit(region);
	}
	errno = saved_errno;
}

int rawpmu_sync_(struct rawpmu_region *handle)
{
	struct region *region = handle->region;
	struct ring *control = control_of(handle);

	if (!region || !region->file.ring)
		return false;
	if (handle->thread != thread_pointer()) {
		region_refuse_foreign_pass(handle);
		return false;
	}
	handle->record.path = handle->record.mark_path = PATH_NONE;
	handle->generation = __atomic_load_n(&control->generation, __ATOMIC_ACQUIRE);
	region->one_in = __atomic_load_n(&control->one_in, __ATOMIC_RELAXED);
	handle->skip = 0;
	handle->fast_generation = region->one_in <= 1 && (uint8_t)handle->opening == PATH_FOUR ?
					  handle->generation :
					  0;
	region->change_waits = __atomic_load_n(&control->request, __ATOMIC_ACQUIRE) !=
			       control->answered;
	region_set_limit(region);
	if (region->change_waits)
		regions_try_change(region->session);
	return true;
}
