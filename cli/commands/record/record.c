// SPDX-License-Identifier: MIT
#include "commands/record/totals.h"
#include "common/events/catalog.h"
#include "common/events/list.h"
#include "common/format/leftovers.h"
#include "options/options.h"
#include "os/avoid_cpu.h"
#include "os/capture_file.h"
#include "os/change_events.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/cpu_mask.h"
#include "os/host.h"
#include "os/orphans.h"
#include "os/rings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_TO_CHANGE_EVENTS = 5, SECONDS_FOR_ORPHANS = 1 };

static struct {
	const char *path;
	char *events;
	struct buffer pins;
	int cpu;
	pid_t pid;
	unsigned int runs, ring_mib, counters_per_pass;
	double duration;
	bool survey, json;
} settings = { .path = DEFAULT_CAPTURE, .cpu = ANY_CPU, .runs = 1 };

static void take_cpu(const char *text)
{
	if (strchr(text, '='))
		buffer_add(&settings.pins, "%s%s", settings.pins.length ? "," : "", text);
	else
		settings.cpu = (int)number_option("--cpu", text, 0, MAX_CPUS - 1);
}

static const struct command_option options[] = {
	OPT_EVENTS(&settings.events, "events to add to the program's own; try @tail"),
	OPT_FLAG(0, "survey", &settings.survey,
		 "count the events of every cause, and top-down, in several sets: one\n"
		 "for each run of a command, or in short turns with -p"),
	OPT_TEXT('o', "output", "FILE", &settings.path,
		 "the capture (default: " DEFAULT_CAPTURE "), or - for standard output;\n"
		 "an old one becomes FILE.old"),
	OPT_CALL(0, "cpu", "N", take_cpu,
		 "pin the command to this CPU, as the module needs; or pin each thread\n"
		 "by its name, as in feed=2,book=3"),
	OPT_NUMBER('r', "repeat", "RUNS", &settings.runs, 1, CAPTURE_MAX_RUNS,
		   "run it so many times, for each set of a survey; diff wants at least 3"),
	OPT_NUMBER(0, "ring", "MIB", &settings.ring_mib, 1, RING_MOST_BYTES >> 20,
		   "the size of each of its rings (default: 16)"),
	OPT_NUMBER(0, "counters-per-pass", "N", &settings.counters_per_pass, 1, RAWPMU_MAX_COUNTERS,
		   "have each pass read only N counters: the first, and others at random"),
	OPT_PID(&settings.pid, "a running process, until it ends or this is interrupted"),
	OPT_SECONDS(0, "duration", &settings.duration, "with -p, stop after this long"),
	OPT_FLAG(0, "json", &settings.json, "print the totals as JSON"),
	OPT_END,
};

/* Finds a typo before the program does, which might carry on without its session. */
static void check_events(void)
{
	struct host host = host_describe(NULL, settings.cpu);
	struct rawpmu_error error;
	bool known = false;

	for (size_t i = 0; i < host.count && !known; i++) {
		struct event_list list = { 0 };
		struct catalog catalog;

		catalog_init(&catalog, &host.cpus[i]);
		known = first_of_type(&host, i) &&
			!event_list_parse(&catalog, settings.events, MODE_USER, &list, &error);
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

/* Returns how long to wait before the next call. */
static double save_passes(struct recording *r, struct live *live, struct pace *pace)
{
	double pause = keep_up(live, &r->output.writer, pace);

	displace_earlier_capture(&r->output);
	return pause;
}

static void look_at_finished_ring(const struct live_ring *ring, void *data)
{
	struct recording *r = data;

	find_shortfalls(ring, &r->shortfalls);
	note_named_thread(&r->threads, &ring->stream);
	note_surveyed_ring(&r->survey, ring);
}

static void stop_reading(struct recording *r, struct live *live)
{
	r->earlier = live->earlier;
	r->settling = live->passed_over;
	buffer_add(&r->losses, "%s", buffer_text(&live->losses));
	stop_recording(live);
}

/* A server that is shutting down gets a moment. One that runs for good must not hold record up. */
static void await_orphans(struct recording *r, struct live *live)
{
	double end = seconds_now() + SECONDS_FOR_ORPHANS;
	struct pace pace = { 0 };
	bool running;

	while ((running = orphans_are_running()) && seconds_now() < end)
		sleep_for(save_passes(r, live, &pace));
	finish_command(live, &r->output.writer, running);
}

static int record_runs(struct recording *r, char **command)
{
	struct live live = { .on_last_drain = look_at_finished_ring, .data = r };
	struct cpu_mask allowed = allowed_cpus();
	unsigned int runs = settings.runs;
	int status = 0;

	if (r->survey.on)
		announce_survey_runs(&r->survey, settings.runs);
	if (settings.events) {
		check_events();
		setenv("RAWPMU_EVENTS", settings.events, true);
	}
	adopt_orphans();
	start_recording(&live);
	for (r->runs = 0; r->runs < runs && !status && !stop_signal && !r->output.writer.failure;
	     r->runs++) {
		struct pace pace = { 0 };
		struct child child;

		if (r->survey.on)
			set_survey_run(r->runs);
		child = child_prepare(command, settings.cpu);
		/* The command must not inherit this process's move off the measured CPUs. */
		if (settings.cpu == ANY_CPU)
			sched_setaffinity(child.pid, sizeof(allowed), allowed.sets);
		else
			stay_off_cpu(settings.cpu);
		leave_named_cpus(&r->threads);
		live.run = r->runs;
		if (!live.run)
			open_output(&r->output);
		save_clock(&r->output.writer);
		if (child_start(&child))
			while (!child_wait(&child, save_passes(r, &live, &pace)))
				reap_orphans(child.pid);
		drain_last_passes(&live, &r->output.writer);
		status = child.status;
		if (r->survey.on && !r->runs && !status)
			runs = settle_survey_runs(&r->survey, &live, settings.runs);
	}
	if (!r->runs)
		exit(SIGNALLED + stop_signal);
	await_orphans(r, &live);
	stop_reading(r, &live);
	return status;
}

static bool follows_a_change(struct live_ring *ring, void *data)
{
	return is_settling(&((struct recording *)data)->turns, ring);
}

static void record_process(struct recording *r)
{
	struct live live = { .pid = settings.pid,
			     .with_dead = !process_lives(settings.pid),
			     .writable = r->survey.on,
			     .on_last_drain = look_at_finished_ring,
			     .passes_over = follows_a_change,
			     .data = r };
	struct pace pace = { 0 };
	double end;

	if (settings.events) {
		struct live control = { .pid = settings.pid, .writable = true };
		enum status status;

		require_rings(&control);
		status = change_events(&control, settings.events, SECONDS_TO_CHANGE_EVENTS);
		if (status != STATUS_DONE && status != STATUS_INCONCLUSIVE)
			exit(status);
		live_close(&control);
	}
	start_recording(&live);
	require_rings(&live);
	for (size_t i = 0; i < live.count; i++)
		if (live.rings[i]->ring && !live.rings[i]->settings->on)
			warn("region '%s' is switched off: `rawpmu ctl -p %d on`",
			     live.rings[i]->stream.name, settings.pid);
	if (r->survey.on)
		require_counters(&live);
	r->turns = (struct turns){ .survey = &r->survey, .duration = settings.duration };
	open_output(&r->output);
	end = seconds_now() + settings.duration;
	while (!stop_signal && !r->output.writer.failure &&
	       (!settings.duration || seconds_now() < end) &&
	       (live_has_writers(&live) || process_lives(settings.pid))) {
		double pause = save_passes(r, &live, &pace);

		if (r->survey.on)
			take_turns(&r->turns, &live);
		sleep_for(pause);
	}
	drain_last_passes(&live, &r->output.writer);
	r->is_post_mortem = live.with_dead;
	stop_reading(r, &live);
	if (r->turns.turn && !end_turns(settings.pid))
		r->survey.failed = true;
}

static int conclude(struct recording *r, int status)
{
	const struct capture_writer *writer = &r->output.writer;
	bool saved = close_output(&r->output), failed;

	if (writer->failure)
		warn("cannot write %s: %s%s", settings.path,
		     writer->failure == E2BIG ? "too many streams" : errno_text(writer->failure),
		     saved ? ". The passes before that can be read" : "");
	if (!writer->streams && !status && !r->losses.length)
		warn("nothing was recorded: the program made no region, its rawpmu_open() failed, "
		     "or it has a %s of its own",
		     ring_directory());
	if (!saved)
		warn("no pass was saved, so %s is as it was", settings.path);
	if (writer->streams && settings.json)
		json_totals(r);
	else if (writer->streams && saved)
		print_totals(r);
	warn_of_losses(r);
	finish_named_threads(&r->threads);
	failed = writer->failure || !writer->passes || r->survey.failed;
	shortfalls_free(&r->shortfalls);
	survey_progress_free(&r->survey);
	buffer_free(&r->losses);
	if (status)
		return status;
	return failed ? STATUS_UNMEASURED : STATUS_DONE;
}

static int run(char **arguments)
{
	bool for_command = settings.cpu != ANY_CPU || settings.pins.length || settings.runs > 1 ||
			   settings.ring_mib || settings.counters_per_pass;
	struct recording r = { .output.path = settings.path,
			       .runs = 1,
			       .shortfalls.events_were_asked_for = settings.events };
	int status = 0;

	if (!settings.pid == !*arguments)
		die(STATUS_USAGE, "give either a command or -p PID; see --help");
	if (settings.pid ? for_command : settings.duration > 0)
		die(STATUS_USAGE,
		    "--cpu, -r, --ring and --counters-per-pass are for a command, and --duration "
		    "is for -p");
	if (settings.survey && (settings.events || settings.counters_per_pass))
		die(STATUS_USAGE,
		    "--survey chooses the events and reads each set whole, so it goes "
		    "with neither -e nor --counters-per-pass");
	if (is_standard_output(&r.output) && settings.json)
		die(STATUS_USAGE, "-o - and --json would both write to standard output");
	if (is_standard_output(&r.output))
		take_standard_output(&r.output);
	if (settings.ring_mib)
		setenv_number("RAWPMU_RING_MIB", settings.ring_mib);
	if (settings.counters_per_pass)
		setenv_number("RAWPMU_COUNTERS_PER_PASS", settings.counters_per_pass);
	if (settings.pins.length)
		pin_named_threads(&r.threads, buffer_text(&settings.pins));
	/* A survey that this process runs under must not outrank its own -e. */
	unsetenv("RAWPMU_SURVEY");
	if (settings.survey)
		start_survey(&r.survey,
			     r.threads.pins.count ? r.threads.pins.list->cpu : settings.cpu);
	r.shortfalls.events_were_asked_for |= r.survey.on;
	catch_stop_signals();
	if (settings.pid)
		record_process(&r);
	else
		status = record_runs(&r, arguments);
	ring_remove_stale(DEAD_PROCESSES_SPARED);
	return conclude(&r, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "save every pass of a program's regions",
	.usage =
		"rawpmu record [-e EVENTS | --survey] [--cpu N] [-r RUNS] [-o FILE] -- COMMAND...\n"
		"rawpmu record [-e EVENTS | --survey] [--duration TIME] [-o FILE] -p PID",
	.description =
		"Saves every pass of a program's regions, from another CPU. With the pid of a process that has\n"
		"crashed, saves its last passes.",
	.options = options,
	.epilogue =
		"The status is the command's, or 3 if that was 0 and nothing could be recorded.",
	.runs_program = true,
	.run = run,
};
