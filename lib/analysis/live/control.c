// SPDX-License-Identifier: MIT
#include "analysis/live/control.h"
#include "common/support/text.h"

#include <string.h>
#include <sys/file.h>

bool ring_is_running(const struct live_ring *r)
{
	return r->ring && !r->ended && !r->ring->finished;
}

/* Makes the probes read their settings again. They take generation 0 to mean a forked child. */
static void advance_generation(struct ring_settings *settings)
{
	while (!__atomic_add_fetch(&settings->generation, 1, __ATOMIC_RELEASE))
		;
}

/* A reader may come to the waiting records only after the change, and must not scale them by it. */
static void change_sampling(const struct live_ring *r, uint32_t one_in)
{
	struct ring *ring = r->ring;
	uint32_t earlier = __atomic_load_n(&r->settings->one_in, __ATOMIC_RELAXED);

	if (ring->version > 1 && one_in != earlier) {
		__atomic_store_n(&ring->earlier_one_in, earlier, __ATOMIC_RELAXED);
		__atomic_store_n(&ring->sampling_changed_at,
				 __atomic_load_n(&ring->head, __ATOMIC_RELAXED), __ATOMIC_RELEASE);
	}
	__atomic_store_n(&r->settings->one_in, one_in, __ATOMIC_RELEASE);
}

bool live_steer(const struct live *live, const char *region, int on, int64_t one_in)
{
	bool found = false;

	for (size_t i = 0; i < live->count; i++) {
		const struct live_ring *r = live->rings[i];

		if (!ring_is_running(r) || (region && strcmp(r->stream.name, region) != 0))
			continue;
		found = true;
		if (one_in != KEEP)
			change_sampling(r, one_in);
		if (on != KEEP || one_in != KEEP)
			advance_generation(r->settings);
		if (on != KEEP)
			__atomic_store_n(&r->settings->on, on, __ATOMIC_RELEASE);
	}
	return found;
}

int live_request_events_of(struct live *live, ring_filter *wanted, const char *events,
			   struct rawpmu_error *error)
{
	size_t room = sizeof(live->rings[0]->ring->events);

	if (strlen(events) >= room)
		return fail(error, E2BIG, "the event list is longer than the limit of %zu bytes",
			    room - 1);
	for (size_t i = 0; i < live->count; i++)
		if (ring_is_running(live->rings[i]) && wanted(live->rings[i]) &&
		    stream_is_hooked(&live->rings[i]->stream))
			return fail(error, EINVAL,
				    "'%s' is a hooked function, which keeps the events that it "
				    "started with: give them to `rawpmu record -e`",
				    live->rings[i]->stream.name);
	for (size_t i = 0; i < live->count; i++) {
		struct live_ring *r = live->rings[i];

		r->ended = !ring_is_running(r);
		if (r->ended || !wanted(r))
			continue;
		if (r->fd >= 0 && flock(r->fd, LOCK_EX | LOCK_NB))
			return fail(error, EBUSY,
				    "another rawpmu is changing the events of process %d",
				    r->id.pid);
		copy_text(r->ring->events, room, events);
		__atomic_add_fetch(&r->settings->request, 1, __ATOMIC_RELEASE);
	}
	for (size_t i = 0; i < live->count; i++)
		if (!live->rings[i]->ended)
			advance_generation(live->rings[i]->settings);
	return 0;
}

int live_request_events(struct live *live, const char *events, struct rawpmu_error *error)
{
	return live_request_events_of(live, ring_is_running, events, error);
}

bool live_is_first_asked(const struct live *live, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!live->rings[i]->ended &&
		    live->rings[i]->stream.tid == live->rings[index]->stream.tid)
			return false;
	return !live->rings[index]->ended;
}

/* A thread's regions share its events, so the answer may be in any one of its rings. */
bool live_read_answer(const struct live *live, uint64_t tid, struct rawpmu_error *answer)
{
	for (size_t i = 0; i < live->count; i++) {
		const struct live_ring *r = live->rings[i];

		if (!r->ring || r->ended || r->stream.tid != tid || !r->settings->request ||
		    __atomic_load_n(&r->ring->answered, __ATOMIC_ACQUIRE) != r->settings->request)
			continue;
		*answer = r->ring->answer;
		answer->text[sizeof(answer->text) - 1] = 0;
		return true;
	}
	return false;
}
