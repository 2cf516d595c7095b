// SPDX-License-Identifier: MIT
#include "commands/record/running.h"
#include "commands/record/runs.h"
#include "common/format/leftovers.h"
#include "options/functions.h"
#include "os/capture_file.h"
#include "os/child.h"
#include "os/cpu_mask.h"

#include <stdlib.h>
#include <string.h>

static struct record_request settings = { .cpu = ANY_CPU, .runs = 1 };

static void take_threshold(const char *text)
{
	settings.slower_than_ns = threshold_option("--slower-than", text);
}

static void take_rotation(const char *text)
{
	parse_rotation(text, &settings.rotation);
}

static void take_cpu(const char *text)
{
	if (strchr(text, '='))
		buffer_add(&settings.pins, "%s%s", settings.pins.length ? "," : "", text);
	else
		settings.cpu = (int)number_option("--cpu", text, 0, MAX_CPUS - 1);
}

static const struct command_option options[] = {
	OPT_EVENTS(&settings.events, "events to add to the program's own; try @tail"),
	OPT_FUNCTIONS,
	OPT_FENCE,
	OPT_FLAG(0, "survey", &settings.survey,
		 "count the events of every cause, and top-down, in several sets: one\n"
		 "for each run of a command, or in short turns with -p"),
	OPT_TEXT('o', "output", "FILE", &settings.path,
		 "the capture (default: " DEFAULT_CAPTURE "), or - for standard output;\n"
		 "an old one becomes FILE.old. A folder gets numbered files."),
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
	OPT_FLAG(0, "all", &settings.all, "all your running programs, and those that start later"),
	OPT_SECONDS(0, "duration", &settings.duration, "with -p or --all, stop after this long"),
	OPT_FLAG(0, "snapshot", &settings.snapshot,
		 "with -p or --all, save what the rings hold now, and end"),
	OPT_CALL(0, "slower-than", "TIME", take_threshold,
		 "keep only slower passes whole, with a sample and histograms of the rest"),
	OPT_NUMBER(0, "context", "N", &settings.context, 0, MOST_CONTEXT,
		   "also keep the N passes before each slow one"),
	OPT_CALL(0, "rotate", "SIZE|TIME", take_rotation,
		 "begin a new file in the folder of -o after 256MiB, 15min or the like"),
	OPT_NUMBER(0, "keep", "N", &settings.rotation.keep, 1, CAPTURE_MAX_FILES,
		   "remove all but the newest N numbered files of that folder"),
	OPT_FLAG(0, "json", &settings.json, "print the totals as JSON"),
	OPT_END,
};

static int conclude(struct recording *r, int status)
{
	const struct capture_writer *writer = &r->output.writer;
	bool saved = close_output(&r->output), failed;
	enum status verdict = hooking_close(r->hooking, r->command_ran);

	if (writer->failure)
		warn("cannot write %s: %s%s", r->output.path,
		     writer->failure == E2BIG ? "too many streams" : errno_text(writer->failure),
		     saved ? ". The passes before that can be read" : "");
	if (!writer->described && settings.all && !writer->failure)
		warn("nothing was recorded: no program of yours had a region in %s",
		     ring_directory());
	else if (!writer->described && !status && !r->losses.length && !asked_functions.count)
		warn("nothing was recorded: the program made no region, its rawpmu_open() failed, "
		     "or it has a %s of its own",
		     ring_directory());
	if (!saved)
		warn("no pass was saved, so %s is as it was%s", r->output.path,
		     r->output.parts.removed ? ", less what --keep removed to make room" : "");
	if (writer->described && settings.json)
		json_totals(r);
	else if (writer->described && saved)
		print_totals(r);
	warn_of_losses(r);
	finish_named_threads(&r->threads);
	/* A service that is stopped after a quiet time has not failed. */
	failed = writer->failure || (!writer->passes && !(settings.all && stop_signal)) ||
		 r->survey.failed;
	shortfalls_free(&r->shortfalls);
	survey_progress_free(&r->survey);
	buffer_free(&r->losses);
	if (status || verdict)
		return status ?: (int)verdict;
	return failed ? STATUS_UNMEASURED : STATUS_DONE;
}

static int run(char **arguments)
{
	struct recording r = { &settings,
			       { settings.path ?: DEFAULT_CAPTURE, .rotation = settings.rotation },
			       .runs = 1,
			       .shortfalls.events_were_asked_for = settings.events };
	int status = 0;

	check_asked_functions(*arguments && !settings.pid && !settings.all);
	check_request(&settings, *arguments);
	r.hooking = hooking_open(*arguments);
	if (is_standard_output(&r.output))
		take_standard_output(&r.output);
	if (settings.pins.length)
		pin_named_threads(&r.threads, buffer_text(&settings.pins));
	/* A survey that this process runs under must not outrank its own -e. */
	unsetenv("RAWPMU_SURVEY");
	if (settings.survey)
		start_survey(&r.survey,
			     r.threads.pins.count ? r.threads.pins.list->cpu : settings.cpu);
	r.shortfalls.events_were_asked_for |= r.survey.on;
	catch_stop_signals();
	catch_rotation_signal();
	if (settings.snapshot)
		record_snapshot(&r);
	else if (!*arguments)
		record_running(&r);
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
		"rawpmu record --function NAME[@LIBRARY] [--tag WHAT] [OPTION...] -- COMMAND...\n"
		"rawpmu record [-e EVENTS | --survey] [--duration TIME] [-o FILE] -p PID\n"
		"rawpmu record --snapshot [-o FILE] (-p PID | --all)\n"
		"rawpmu record [--slower-than TIME [--context N]] [--rotate SIZE|TIME] [--keep N]\n"
		"              -o FOLDER (--all | -p PID | -- COMMAND...)",
	.description =
		"Saves every pass of a program's regions, from another CPU. With the pid of a process that has\n"
		"crashed, saves its last passes. SIGUSR2 begins a new file. With --function, the program needs no\n"
		"probes: each call of that function is a pass.",
	.options = options,
	.epilogue =
		"The status is the command's, or 3 if that was 0 and nothing could be recorded. It is 2 if a\n"
		"function could not be hooked.",
	.runs_program = true,
	.run = run,
};
