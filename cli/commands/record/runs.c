// SPDX-License-Identifier: MIT
#include "commands/record/runs.h"
#include "common/events/catalog.h"
#include "common/events/list.h"
#include "os/avoid_cpu.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/cpu_mask.h"
#include "os/host.h"
#include "os/libpfm.h"
#include "os/memory.h"
#include "os/orphans.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SECONDS_FOR_ORPHANS = 1 };

/* Finds a typo before the program does, which might carry on without its session. */
static void check_events(const struct record_request *request, const char *events)
{
	struct host host = host_describe(NULL, request->cpu);
	struct rawpmu_error error;
	bool known = false;

	for (size_t i = 0; i < host.count && !known; i++) {
		struct event_list list = { 0 };
		struct catalog catalog;

		catalog_init(&catalog, &host.cpus[i]);
		known = first_of_type(&host, i) &&
			!event_list_parse(&catalog, events, MODE_USER, &list, &error);
		event_list_free(&list);
		catalog_free(&catalog);
	}
	if (!known && host.count)
		die_of(&error);
	free(host.cpus);
}

static void setenv_number(const char *variable, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	setenv(variable, text, true);
}

/*
 * A server that is shutting down gets a moment. One that runs for good must not hold record up,
 * unless it is hooked. The moment starts again after that, since exec unhooks a process briefly.
 */
static void await_orphans(struct recording *r, struct live *live)
{
	static bool has_announced;
	double began = seconds_now(), end = began + SECONDS_FOR_ORPHANS;
	struct pace pace = { 0 };

	for (;;) {
		bool follows = !stop_signal && !r->output.writer.failure &&
			       hooking_has_processes(r->hooking);
		bool is_awaited = orphans_are_running() && seconds_now() < end;

		if (!follows && (!is_awaited || (stop_signal && has_announced)))
			return;
		if (follows)
			end = seconds_now() + SECONDS_FOR_ORPHANS;
		if (follows && !has_announced && seconds_now() > began + SECONDS_FOR_ORPHANS) {
			warn("the command has ended, but a hooked process goes on, and so does the "
			     "recording. Ctrl-C stops that, and leaves the process running");
			has_announced = true;
		}
		sleep_for(save_passes(r, live, &pace));
	}
}

/* Returns the command's status. A daemon's passes belong to the run that started it. */
static int record_run(struct recording *r, struct live *live, struct child *child)
{
	struct pace pace = { 0 };

	hooking_begin_run(r->hooking, child);
	if (child_start(child)) {
		r->command_ran = true;
		while (!child_wait(child, save_passes(r, live, &pace)))
			reap_orphans(child->pid);
	}
	if (r->hooking)
		await_orphans(r, live);
	hooking_end_run(r->hooking);
	if (hooking_ended_command(r->hooking)) {
		discard_output(&r->output);
		exit(STATUS_USAGE);
	}
	drain_last_passes(live, &r->output.writer);
	return child->status;
}

static void set_environment(const struct record_request *request)
{
	if (request->ring_mib)
		setenv_number("RAWPMU_RING_MIB", request->ring_mib);
	if (request->counters_per_pass)
		setenv_number("RAWPMU_COUNTERS_PER_PASS", request->counters_per_pass);
	if (request->events) {
		SCOPED_TEXT(events, encode_libpfm_names_here(request->events));

		check_events(request, events);
		setenv("RAWPMU_EVENTS", events, true);
	}
}

int record_runs(struct recording *r, char **command)
{
	const struct record_request *request = r->request;
	struct live live = reader_for(r);
	struct cpu_mask allowed = allowed_cpus();
	unsigned int runs = request->runs;
	int status = 0;

	if (r->survey.on)
		announce_survey_runs(&r->survey, request->runs);
	set_environment(request);
	adopt_orphans();
	start_recording(&live);
	for (r->runs = 0; r->runs < runs && !status && !stop_signal && !r->output.writer.failure;
	     r->runs++) {
		struct child child;

		if (r->survey.on)
			set_survey_run(r->runs);
		child = hooking_prepare_child(r->hooking, command, request->cpu);
		/* The command must not inherit this process's move off the measured CPUs. */
		if (request->cpu == ANY_CPU)
			sched_setaffinity(child.pid, sizeof(allowed), allowed.sets);
		else
			stay_off_cpu(request->cpu);
		leave_named_cpus(&r->threads);
		live.run = r->runs;
		if (!live.run)
			open_output(&r->output, true);
		save_clock(&r->output.writer);
		status = record_run(r, &live, &child);
		if (r->survey.on && !r->runs && !status)
			runs = settle_survey_runs(&r->survey, &live, request->runs);
	}
	if (!r->runs)
		exit(SIGNALLED + stop_signal);
	if (!r->hooking)
		await_orphans(r, &live);
	hooking_finish(r->hooking, &live);
	finish_command(&live, &r->output.writer, orphans_are_running());
	stop_reading(r, &live);
	return status;
}
