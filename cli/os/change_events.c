// SPDX-License-Identifier: MIT
#include "os/change_events.h"
#include "analysis/live/control.h"
#include "common/support/text.h"
#include "os/clock.h"
#include "os/libpfm.h"
#include "os/memory.h"

#include <inttypes.h>
#include <string.h>

static const struct live_ring *successor_of(const struct live_ring *old, const struct live *now)
{
	for (size_t i = 0; i < now->count; i++) {
		const struct live_ring *r = now->rings[i];

		if (ring_is_running(r) && r->stream.tid == old->stream.tid &&
		    !strcmp(r->stream.name, old->stream.name))
			return r;
	}
	return NULL;
}

/* A change can fail half way, so the rings that the thread has now are the only proof. */
static const char *state_after_failure(const struct live *asked, uint64_t tid)
{
	const char *state = "keeps its events";
	struct live now = { .pid = asked->pid };

	live_scan(&now);
	for (size_t i = 0; i < asked->count; i++) {
		const struct live_ring *old = asked->rings[i], *next;

		if (!old->ring || old->ended || old->stream.tid != tid)
			continue;
		next = successor_of(old, &now);
		if (!next) {
			warn("region '%s' of thread %" PRIu64 " is no longer recorded",
			     old->stream.name, tid);
			state = "failed to change its events";
		} else if (old->stream.layout.counters && !next->stream.layout.counters) {
			state = "has lost its counters, and now measures only time";
		}
	}
	live_close(&now);
	return state;
}

/* The library blames the environment variable, which this user never set. */
const char *refusal_text(const struct rawpmu_error *answer)
{
	static const char source[] = "RAWPMU_EVENTS: ";

	return answer->text + (has_prefix(answer->text, source) ? strlen(source) : 0);
}

static enum status await_answer(const struct live *live, uint64_t tid, double deadline)
{
	struct rawpmu_error answer;

	while (!live_read_answer(live, tid, &answer)) {
		if (seconds_now() >= deadline) {
			warn("thread %" PRIu64
			     " has not changed its events yet; it will before its next "
			     "recorded pass",
			     tid);
			return STATUS_INCONCLUSIVE;
		}
		sleep_for(0.002);
	}
	if (!answer.code)
		return STATUS_DONE;
	warn("thread %" PRIu64 " %s: %s", tid, state_after_failure(live, tid),
	     refusal_text(&answer));
	return status_of(&answer);
}

enum status change_events(struct live *live, const char *events, double timeout)
{
	double deadline = seconds_now() + timeout;
	enum status status = STATUS_DONE;
	SCOPED_TEXT(encoded, encode_libpfm_names_here(events));
	struct rawpmu_error error;

	if (live_request_events(live, encoded, &error))
		die_of(&error);
	for (size_t i = 0; i < live->count; i++) {
		enum status answer;

		if (!live_is_first_asked(live, i))
			continue;
		answer = await_answer(live, live->rings[i]->stream.tid, deadline);
		/* The first refusal decides, and outranks a thread that is only late. */
		if (answer != STATUS_DONE &&
		    (status == STATUS_DONE || status == STATUS_INCONCLUSIVE))
			status = answer;
	}
	return status;
}
