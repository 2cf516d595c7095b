// SPDX-License-Identifier: MIT
#include "view/captures.h"
#include "analysis/live/control.h"
#include "os/rings.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

static const char help[] =
	"Usage: rawpmu ctl [-p PID] [--json]\n"
	"       rawpmu ctl -p PID [on | off] [--sample N] [--region NAME] [-e EVENTS]\n"
	"       rawpmu ctl --clean\n\n"
	"Shows or changes what running programs record. A change takes effect between passes.\n\n"
	"  -p, --pid PID       the process\n"
	"      on, off         switch recording\n"
	"      --sample N      record one pass in N, at jittered intervals; 1 is every pass\n"
	"      --region NAME   only this region\n"
	"  -e, --event LIST    replace the events that the program did not name itself, for all its\n"
	"                      regions. Its thread makes system calls for this, for some milliseconds.\n"
	"      --timeout TIME  how long to wait for it to change its events (default: 5 s)\n"
	"      --clean         remove the rings that your crashed programs have left\n"
	"      --json          print JSON\n";

static const char *state_of(const struct live_ring *r)
{
	return !ring_is_running(r) ? "dead" : r->ring->on ? "on" : "off";
}

static void add_ring(struct grid *grid, const struct live_ring *r)
{
	char events[1024] = "";

	for (unsigned int i = 0; i < r->stream.layout.counters; i++)
		append(events, sizeof(events), "%s%s", i ? "," : "", r->stream.events[i].name);
	grid_add(grid, "%" PRIu64, r->stream.pid);
	grid_add(grid, "%" PRIu64, r->stream.tid);
	grid_add(grid, "%s", stream_value(&r->stream, "program"));
	grid_add(grid, "%s", r->stream.name);
	grid_add(grid, "%s", state_of(r));
	grid_add(grid, "1 in %" PRIu32, MAX(r->ring->one_in, 1));
	grid_add(grid, "%s", count_cell((int64_t)r->ring->head).text);
	grid_add(grid, "%s", stream_value(&r->stream, "backend"));
	grid_add(grid, "%s", *events ? events : "-");
}

static void json_ring(struct json *json, const struct live_ring *r)
{
	json_object(json, NULL);
	json_string(json, "name", r->stream.name);
	json_unsigned(json, "pid", r->stream.pid);
	json_unsigned(json, "tid", r->stream.tid);
	json_string(json, "program", stream_value(&r->stream, "program"));
	json_string(json, "state", state_of(r));
	json_count(json, "one_in", MAX(r->ring->one_in, 1));
	json_unsigned(json, "passes", r->ring->head);
	json_string(json, "backend", stream_value(&r->stream, "backend"));
	json_array(json, "events");
	for (unsigned int i = 0; i < r->stream.event_count; i++)
		json_string(json, NULL, r->stream.events[i].name);
	json_close(json);
	json_lines(json, "notes", stream_value(&r->stream, "notes"));
	json_close(json);
}

static int by_thread_and_name(const void *first, const void *second)
{
	const struct live_ring *a = *(struct live_ring *const *)first,
			       *b = *(struct live_ring *const *)second;

	if (!a->ring || !b->ring)
		return !a->ring - !b->ring;
	return a->stream.tid != b->stream.tid ? (int)a->stream.tid - (int)b->stream.tid :
						strcmp(a->stream.name, b->stream.name);
}

static void show(pid_t pid, bool as_json)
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
		/* A recorder has yet to collect it. */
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

static int run(int argc, char **argv)
{
	enum { OPTION_SAMPLE = FIRST_LONG_OPTION, OPTION_REGION, OPTION_TIMEOUT, OPTION_CLEAN };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "pid", required_argument, NULL, 'p' },
		{ "sample", required_argument, NULL, OPTION_SAMPLE },
		{ "region", required_argument, NULL, OPTION_REGION },
		{ "event", required_argument, NULL, 'e' },
		{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
		{ "clean", no_argument, NULL, OPTION_CLEAN },
		{ 0 },
	};
	struct live live = { .writable = true };
	bool json = false, clean = false;
	int on = KEEP, status = STATUS_DONE;
	const char *region = NULL;
	int64_t one_in = KEEP;
	char *events = NULL;
	double timeout = 5;

	for (int option; (option = next_option(argc, argv, "p:e:", options)) >= 0;) {
		if (option == 'p')
			live.pid = (pid_t)number_option("-p", optarg, 1, INT32_MAX);
		else if (option == OPTION_SAMPLE)
			one_in = (int64_t)number_option("--sample", optarg, 1, INT32_MAX);
		else if (option == OPTION_REGION)
			region = optarg;
		else if (option == 'e')
			add_to_list(&events, optarg);
		else if (option == OPTION_TIMEOUT)
			timeout = seconds_option("--timeout", optarg);
		clean |= option == OPTION_CLEAN;
		json |= option == OPTION_JSON;
	}
	if (optind < argc && is_listed("on,off", ',', argv[optind]))
		on = same_name(argv[optind++], "on");
	refuse_extra_arguments(argc, argv);
	if (clean)
		warn("%u stale rings removed", ring_remove_stale(0));
	if (on != KEEP || one_in != KEEP || events) {
		if (!live.pid)
			die(STATUS_USAGE,
			    "a change needs -p PID; `rawpmu ctl` lists the processes");
		require_rings(&live);
		if (!live_steer(&live, region, on, one_in))
			die(STATUS_USAGE, "process %d has no region '%s'", live.pid, region ?: "");
		if (events)
			status = change_events(&live, events, timeout);
		live_close(&live);
	}
	show(live.pid, json);
	free(events);
	return status;
}

const struct command ctl_command = { "ctl",
				     "switch, sample or change the events of a running program",
				     help, run };
