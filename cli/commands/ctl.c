// SPDX-License-Identifier: MIT
#include "view/captures.h"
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

enum { KEEP = -1 };

static bool is_running(const struct live_ring *r)
{
	return r->ring && !r->ended && !r->ring->finished;
}

/* The probes take 0 to mean a forked child. */
static void announce(struct ring *ring)
{
	while (!__atomic_add_fetch(&ring->generation, 1, __ATOMIC_RELEASE))
		;
}

/* Any one of a thread's regions can bring the change about. */
static const struct ring *answer_for(const struct live *live, const struct live_ring *asked)
{
	for (size_t i = 0; i < live->count; i++) {
		const struct live_ring *r = live->rings[i];

		if (r->ring && !r->ended && r->stream.tid == asked->stream.tid &&
		    r->ring->request &&
		    __atomic_load_n(&r->ring->answered, __ATOMIC_ACQUIRE) == r->ring->request)
			return r->ring;
	}
	return NULL;
}

static enum status await_answer(const struct live *live, const struct live_ring *asked,
				double deadline)
{
	const struct ring *answered;
	struct rawpmu_error answer;

	while (!(answered = answer_for(live, asked)) && seconds_now() < deadline)
		sleep_for(0.002);
	if (!answered) {
		warn("thread %" PRIu64 " has not changed its events yet; it will before its next "
		     "recorded pass",
		     asked->stream.tid);
		return STATUS_INCONCLUSIVE;
	}
	answer = answered->answer;
	answer.text[sizeof(answer.text) - 1] = 0;
	if (!answer.code)
		return STATUS_DONE;
	warn("thread %" PRIu64 " keeps its events: %s", asked->stream.tid,
	     answer.text +
		     (has_prefix(answer.text, "RAWPMU_EVENTS: ") ? strlen("RAWPMU_EVENTS: ") : 0));
	return status_of(&answer);
}

enum status change_events(struct live *live, const char *events, double timeout)
{
	double deadline = seconds_now() + timeout;
	enum status status = STATUS_DONE;

	if (strlen(events) >= sizeof(live->rings[0]->ring->events))
		die(STATUS_USAGE, "the event list is longer than the limit of %zu bytes",
		    sizeof(live->rings[0]->ring->events) - 1);
	for (size_t i = 0; i < live->count; i++) {
		struct live_ring *r = live->rings[i];

		r->ended = !is_running(r);
		if (r->ended)
			continue;
		if (flock(r->fd, LOCK_EX | LOCK_NB))
			die(STATUS_UNMEASURED,
			    "another rawpmu is changing the events of process %d", r->id.pid);
		copy_text(r->ring->events, sizeof(r->ring->events), events);
		__atomic_add_fetch(&r->ring->request, 1, __ATOMIC_RELEASE);
	}
	for (size_t i = 0; i < live->count; i++)
		if (!live->rings[i]->ended)
			announce(live->rings[i]->ring);
	for (size_t i = 0; i < live->count; i++) {
		bool first_of_thread = !live->rings[i]->ended;
		enum status one;

		for (size_t j = 0; j < i; j++)
			first_of_thread &= live->rings[j]->ended ||
					   live->rings[j]->stream.tid != live->rings[i]->stream.tid;
		one = first_of_thread ? await_answer(live, live->rings[i], deadline) : STATUS_DONE;
		if (one != STATUS_DONE && (status == STATUS_DONE || status == STATUS_INCONCLUSIVE))
			status = one;
	}
	return status;
}

static void steer(const struct live *live, const char *region, int on, int64_t one_in)
{
	bool found = false;

	for (size_t i = 0; i < live->count; i++) {
		const struct live_ring *r = live->rings[i];

		if (!is_running(r) || (region && strcmp(r->stream.name, region) != 0))
			continue;
		found = true;
		if (one_in != KEEP)
			__atomic_store_n(&r->ring->one_in, one_in, __ATOMIC_RELAXED);
		announce(r->ring);
		if (on != KEEP)
			__atomic_store_n(&r->ring->on, on, __ATOMIC_RELEASE);
	}
	if (!found)
		die(STATUS_USAGE, "process %d has no region '%s'", live->pid, region ? region : "");
}

static const char *state_of(const struct live_ring *r)
{
	return !is_running(r) ? "dead" : r->ring->on ? "on" : "off";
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
		steer(&live, region, on, one_in);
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
