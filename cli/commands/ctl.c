// SPDX-License-Identifier: MIT
#include "analysis/live/control.h"
#include "analysis/live/threshold.h"
#include "common/format/leftovers.h"
#include "common/format/presence.h"
#include "options/options.h"
#include "os/change_events.h"
#include "os/memory.h"
#include "os/rings.h"
#include "view/json.h"
#include "view/text.h"

#include <inttypes.h>

static struct {
	pid_t pid;
	int64_t one_in, slower_than_ns;
	const char *region;
	char *events;
	double timeout;
	bool clean, json;
} settings = { .one_in = KEEP, .timeout = 5 };

static void take_threshold(const char *text)
{
	settings.slower_than_ns = threshold_option("--slower-than", text);
}

static const struct command_option options[] = {
	OPT_PID(&settings.pid, "the process"),
	OPT_WORDS("on, off", "switch recording"),
	OPT_NUMBER(0, "sample", "N", &settings.one_in, 1, INT32_MAX,
		   "record one pass in N, at jittered intervals; 1 is every pass"),
	OPT_CALL(0, "slower-than", "TIME", take_threshold,
		 "change the threshold of the recorders that thin its passes"),
	OPT_REGION(&settings.region),
	OPT_EVENTS(&settings.events,
		   "replace the events that the program did not name itself, for all its\n"
		   "regions. Its thread makes system calls for this, for some milliseconds."),
	OPT_SECONDS(0, "timeout", &settings.timeout,
		    "how long to wait for it to change its events (default: 5 s)"),
	OPT_FLAG(0, "clean", &settings.clean,
		 "remove the rings that your crashed programs have left"),
	OPT_JSON(&settings.json),
	OPT_END,
};

static const char *state_of(const struct live_ring *r)
{
	return !ring_is_running(r) ? "dead" : r->settings->on ? "on" : "off";
}

static void add_ring(struct grid *grid, const struct live_ring *r)
{
	SCOPED_BUFFER(events);

	for (unsigned int i = 0; i < stream_counters(&r->stream, 0); i++)
		buffer_add(&events, "%s%s", i ? "," : "", r->stream.events[i].name);
	grid_add(grid, "%" PRIu64, r->stream.pid);
	grid_add(grid, "%" PRIu64, r->stream.tid);
	grid_add(grid, "%s", stream_value(&r->stream, "program"));
	grid_add(grid, "%s", r->stream.name);
	grid_add(grid, "%s", state_of(r));
	grid_add(grid, "1 in %" PRIu32, MAX(r->settings->one_in, 1));
	grid_add(grid, "%s", count_cell((int64_t)r->ring->head).text);
	grid_add(grid, "%s", stream_value(&r->stream, "backend"));
	grid_add(grid, "%s", events.length ? buffer_text(&events) : "-");
}

static void json_ring(struct json *json, const struct live_ring *r)
{
	json_object(json, NULL);
	json_string(json, "name", r->stream.name);
	json_unsigned(json, "pid", r->stream.pid);
	json_unsigned(json, "tid", r->stream.tid);
	json_string(json, "program", stream_value(&r->stream, "program"));
	json_string(json, "state", state_of(r));
	json_count(json, "one_in", MAX(r->settings->one_in, 1));
	json_unsigned(json, "passes", r->ring->head);
	json_string(json, "backend", stream_value(&r->stream, "backend"));
	json_array(json, "events");
	for (unsigned int i = 0; i < r->stream.event_count; i++)
		json_string(json, NULL, r->stream.events[i].name);
	json_close(json);
	json_lines(json, "notes", stream_value(&r->stream, "notes"));
	json_close(json);
}

/* Unusable rings come last. */
static int by_thread_and_name(const void *first, const void *second)
{
	const struct live_ring *a = *(struct live_ring *const *)first,
			       *b = *(struct live_ring *const *)second;

	if (!a->ring || !b->ring)
		return !a->ring - !b->ring;
	return a->stream.tid != b->stream.tid ? (int)a->stream.tid - (int)b->stream.tid :
						strcmp(a->stream.name, b->stream.name);
}

static void show_rings(pid_t pid, bool as_json)
{
	struct live live = { .pid = pid, .with_dead = true };
	struct grid grid = { .alignment = "rrllllrll" };
	struct json json = { .out = stdout };

	if (pid)
		require_rings(&live);
	else
		scan_rings(&live);
	if (live.count)
		qsort(live.rings, live.count, sizeof(struct live_ring *), by_thread_and_name);
	if (as_json) {
		json_object(&json, NULL);
		json_array(&json, "regions");
	} else {
		grid_headings(&grid, "pid|tid|program|region|state|sampling|passes|backend|events");
	}
	for (size_t i = 0; i < live.usable; i++) {
		/* A finished ring is only waiting for its recorder to collect it. */
		if (live.rings[i]->ring->finished)
			continue;
		if (as_json)
			json_ring(&json, live.rings[i]);
		else
			add_ring(&grid, live.rings[i]);
	}
	while (json.depth)
		json_close(&json);
	grid_print(&grid, stdout, "");
	live_close(&live);
}

/* A recorder that has yet to find a new ring takes up the request when it does. */
static void change_threshold(const struct live *live)
{
	bool is_thinned = false, is_awaited = false;

	for (size_t i = 0; i < live->count; i++) {
		const struct live_ring *r = live->rings[i];

		if (!ring_is_running(r) ||
		    (settings.region && strcmp(r->stream.name, settings.region) != 0))
			continue;
		is_thinned |= request_threshold(r, settings.slower_than_ns);
		is_awaited |= ring_is_awaited(ring_directory(), r->id, 0);
	}
	if (!is_thinned && !is_awaited)
		die(STATUS_UNMEASURED,
		    "nothing is recording process %d, so there is no threshold to change: use "
		    "`rawpmu record --slower-than`",
		    live->pid);
	if (!is_thinned)
		warn("no recorder of process %d is thinning its passes yet, and one that has no "
		     "--slower-than goes on keeping them all",
		     live->pid);
}

static enum status apply_changes(int on)
{
	struct live live = { .pid = settings.pid, .writable = true };
	enum status status = STATUS_DONE;

	if (!live.pid)
		die(STATUS_USAGE, "a change needs -p PID; `rawpmu ctl` lists the processes");
	require_rings(&live);
	if (!live_steer(&live, settings.region, on, settings.one_in))
		die(STATUS_USAGE, "process %d has no region '%s'", live.pid, settings.region ?: "");
	if (settings.slower_than_ns)
		change_threshold(&live);
	if (settings.events)
		status = change_events(&live, settings.events, settings.timeout);
	live_close(&live);
	return status;
}

static int run(char **arguments)
{
	enum status status = STATUS_DONE;
	int on = KEEP;

	if (*arguments && is_listed("on,off", ',', *arguments))
		on = same_name(*arguments++, "on");
	refuse_arguments(arguments);
	if (settings.clean)
		warn("%u stale rings removed", ring_remove_stale(0));
	if (on != KEEP || settings.one_in != KEEP || settings.events || settings.slower_than_ns)
		status = apply_changes(on);
	show_rings(settings.pid, settings.json);
	return status;
}

const struct command ctl_command = {
	.name = "ctl",
	.summary = "switch, sample or change the events of a running program",
	.usage = "rawpmu ctl [-p PID] [--json]\n"
		 "rawpmu ctl -p PID [on | off] [--sample N] [--slower-than TIME] [--region NAME]\n"
		 "           [-e EVENTS]\n"
		 "rawpmu ctl --clean",
	.description =
		"Shows or changes what running programs record. A change takes effect between passes.",
	.options = options,
	.run = run,
};
