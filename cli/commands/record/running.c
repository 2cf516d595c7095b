// SPDX-License-Identifier: MIT
#include "commands/record/running.h"
#include "analysis/live/announce.h"
#include "os/change_events.h"
#include "os/child.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

enum { SECONDS_TO_CHANGE_EVENTS = 5 };

static bool follows_a_change(struct live_ring *ring, void *data)
{
	return is_settling(&((struct recording *)data)->turns, ring);
}

static void set_events(const struct record_request *request)
{
	struct live control = { .pid = request->pid, .writable = true };
	enum status status;

	require_rings(&control);
	status = change_events(&control, request->events, SECONDS_TO_CHANGE_EVENTS);
	if (status != STATUS_DONE && status != STATUS_INCONCLUSIVE)
		exit(status);
	live_close(&control);
}

static void warn_of_regions_off(const struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		if (live->rings[i]->ring && !live->rings[i]->settings->on)
			warn("region '%s' is switched off: `rawpmu ctl -p %d on`",
			     live->rings[i]->stream.name, live->rings[i]->id.pid);
}

/* Two would each take the other's mark on a ring for their own. */
static void follow_all(struct live *live)
{
	if (!live->announcement)
		die(STATUS_UNMEASURED, "%.*s", (int)strcspn(buffer_text(&live->losses), "\n"),
		    buffer_text(&live->losses));
	if (has_rival(live))
		die(STATUS_UNMEASURED, "another `rawpmu record --all` of yours is reading %s",
		    ring_directory());
	scan_rings(live);
}

void record_running(struct recording *r)
{
	const struct record_request *request = r->request;
	struct live live = reader_for(r);
	struct pace pace = { 0 };
	double end;

	live.with_dead = request->pid && !process_lives(request->pid);
	live.writable = r->survey.on;
	live.passes_over = follows_a_change;
	if (request->events)
		set_events(request);
	start_recording(&live);
	if (request->all)
		follow_all(&live);
	else
		require_rings(&live);
	warn_of_regions_off(&live);
	if (r->survey.on)
		require_counters(&live);
	r->turns = (struct turns){ .survey = &r->survey, .duration = request->duration };
	open_output(&r->output, false);
	end = seconds_now() + request->duration;
	while (!stop_signal && !r->output.writer.failure &&
	       (!request->duration || seconds_now() < end) &&
	       (request->all || live_has_writers(&live) || process_lives(request->pid))) {
		double pause = save_passes(r, &live, &pace);

		if (r->survey.on)
			take_turns(&r->turns, &live);
		sleep_for(pause);
	}
	drain_last_passes(&live, &r->output.writer);
	r->is_post_mortem = live.with_dead;
	stop_reading(r, &live);
	if (r->turns.turn && !end_turns(request->pid))
		r->survey.failed = true;
}

void record_snapshot(struct recording *r)
{
	struct live live = reader_for(r);

	live.with_backlog = live.is_snapshot = true;
	live.with_dead = r->request->pid && !process_lives(r->request->pid);
	require_rings(&live);
	warn_of_regions_off(&live);
	open_output(&r->output, false);
	drain_last_passes(&live, &r->output.writer);
	r->is_post_mortem = true;
	stop_reading(r, &live);
}
