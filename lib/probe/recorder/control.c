// SPDX-License-Identifier: MIT
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/state.h"

#include <string.h>

/* A thread that seems to be in a signal handler for so many passes on end is refused. */
enum { MOST_CHANGES_PUT_OFF = 100 };

static bool another_region_is_in_use(const struct region *caller)
{
	for (const struct region *region = caller->session->regions; region;
	     region = region->next) {
		const struct recorder *r = region->recorder;

		if (region != caller && r->thread &&
		    (is_open(r, r->state) || is_busy(r, r->state) || released_pass_is_open(r)))
			return true;
	}
	return false;
}

/* A handler runs with its own signal blocked. Returns that signal, or 0. */
static int signal_being_handled(const struct session *s, const sigset_t *blocked)
{
	struct sigaction action;

	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(blocked, signal) == 1 && sigismember(&s->blocked, signal) != 1 &&
		    !sigaction(signal, NULL, &action) && action.sa_handler != SIG_DFL &&
		    action.sa_handler != SIG_IGN)
			return signal;
	return 0;
}

static void answer(struct ring *ring, uint32_t request, const struct rawpmu_error *error)
{
	ring->answer = *error;
	__atomic_store_n(&ring->answered, request, __ATOMIC_RELEASE);
}

/* The new rings' files come first, so that a lack of space leaves everything as it was. */
static int reserve_rings(struct session *s, struct rawpmu_error *error)
{
	int result = 0;

	for (struct region *region = s->regions; region && !result; region = region->next)
		if (region->file.ring)
			result = region_reserve(region, &region->other, error);
	return result;
}

/* Starts the region's new ring with the same settings. The old one stays mapped, to answer in. */
static void replace_ring(struct region *region, struct rawpmu_error *outcome)
{
	struct ring_file old = region->file;
	struct rawpmu_error error;

	if (!old.ring)
		return;
	region->file = region->other;
	region->other = old;
	region->one_in = __atomic_load_n(&old.ring->settings.one_in, __ATOMIC_RELAXED);
	if (region_start(region, __atomic_load_n(&old.ring->settings.on, __ATOMIC_RELAXED),
			 &error)) {
		region_report_failure(region->session, region->name, error.text);
		*outcome = outcome->code ? *outcome : error;
	}
	__atomic_store_n(&old.ring->finished, true, __ATOMIC_RELEASE);
}

/* It allocates memory, which a signal handler must not, so with a @signal it only refuses. */
static void change_events(struct session *s, int signal)
{
	char events[sizeof(((struct ring *)0)->events)] = "";
	struct rawpmu_error outcome = { 0 };
	uint64_t changed_at = s->changed_at;

	for (struct region *region = s->regions; region; region = region->next) {
		if (region->wants_events)
			memcpy(events, region->file.ring->events, sizeof(events) - 1);
		region->wants_events = false;
		region_count_smis(region, false);
	}
	s->change_waits = false;
	s->changes_put_off = 0;
	if (signal)
		outcome = (struct rawpmu_error){
			EBUSY,
			"its passes seem to be in a signal handler, where a change is unsafe: "
			"it has blocked a signal that it catches since it made its regions"
		};
	else if (!reserve_rings(s, &outcome))
		session_change_events(s, events, &outcome);
	for (struct region *region = s->regions; region; region = region->next)
		if (s->changed_at != changed_at)
			replace_ring(region, &outcome);
		else
			ring_finish(&region->other);
	/* Answer last, so that the command that asked finds every new ring. */
	for (struct region *region = s->regions; region; region = region->next) {
		struct ring *asked = region->other.ring ? region->other.ring : region->file.ring;

		if (asked)
			answer(asked, __atomic_load_n(&asked->settings.request, __ATOMIC_ACQUIRE),
			       &outcome);
		ring_finish(&region->other);
		region_set_limit(region);
	}
}

/* Signals wait meanwhile, since a handler's probes would find the counters half changed. */
void regions_try_change(struct region *caller)
{
	struct session *s = caller->session;
	int saved_errno = errno, signal;
	sigset_t all, blocked;

	for (struct region *region = s->regions; region; region = region->next)
		region_set_limit(region);
	if (another_region_is_in_use(caller))
		return;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &blocked);
	signal = signal_being_handled(s, &blocked);
	if (s->change_waits && (!signal || ++s->changes_put_off == MOST_CHANGES_PUT_OFF))
		change_events(s, signal);
	/* A handler may use the region as soon as the signals are let in. */
	take_region(caller->recorder);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	errno = saved_errno;
}

void region_obey(struct region *region)
{
	struct ring *control = control_of(region->recorder);
	uint64_t settings = settings_word(control);

	if (settings != region->settings) {
		region->settings = settings;
		region->one_in = __atomic_load_n(&control->settings.one_in, __ATOMIC_RELAXED);
		region->skip = 0;
		/* The first readings of a hooked function's open calls are beyond reach. */
		region->wants_events = !region->session->call_nothing &&
				       __atomic_load_n(&control->settings.request,
						       __ATOMIC_ACQUIRE) != control->answered;
		region->session->change_waits |= region->wants_events;
		if (region->wants_events)
			regions_try_change(region);
	}
	settle_region(region);
}
