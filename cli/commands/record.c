// SPDX-License-Identifier: MIT
#include "common/events/catalog.h"
#include "common/events/list.h"
#include "options/options.h"
#include "os/avoid_cpu.h"
#include "os/capture_file.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/cpu_mask.h"
#include "os/host.h"
#include "os/memory.h"
#include "os/rings.h"
#include "view/json.h"
#include "view/provenance.h"
#include "view/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECONDS_TO_CHANGE_EVENTS = 5 };

static struct {
	const char *path;
	char *events;
	int cpu;
	pid_t pid;
	unsigned int runs, ring_mib, counters_per_pass;
	double duration;
	bool json;
} settings = { .path = DEFAULT_CAPTURE, .cpu = ANY_CPU, .runs = 1 };

static const struct command_option options[] = {
	OPT_EVENTS(&settings.events, "events to add to the program's own; try @tail"),
	OPT_TEXT('o', "output", "FILE", &settings.path,
		 "the capture (default: " DEFAULT_CAPTURE "); an old one becomes FILE.old"),
	OPT_CPU(&settings.cpu, "pin the command to this CPU, as the module needs"),
	OPT_NUMBER('r', "repeat", "RUNS", &settings.runs, 1, CAPTURE_MAX_RUNS,
		   "run it so many times; diff wants at least 3"),
	OPT_NUMBER(0, "ring", "MIB", &settings.ring_mib, 1, RING_MOST_BYTES >> 20,
		   "the size of each of its rings (default: 16)"),
	OPT_NUMBER(0, "counters-per-pass", "N", &settings.counters_per_pass, 1, RAWPMU_MAX_COUNTERS,
		   "have each pass read only N counters: the first, and others at random"),
	OPT_PID(&settings.pid, "a running process, until it ends or this is interrupted"),
	OPT_SECONDS(0, "duration", &settings.duration, "with -p, stop after this long"),
	OPT_FLAG(0, "json", &settings.json, "print the totals as JSON"),
	OPT_END,
};

struct recording {
	struct capture_writer writer;
	char *backup; /* Where an earlier capture of the same name was moved to, or NULL. */
	unsigned int runs; /* How many were started. */
};

static void open_output(struct recording *r)
{
	struct stat status;
	int fd;

	if (!lstat(settings.path, &status) && S_ISREG(status.st_mode) && status.st_size) {
		r->backup = format_text("%s.old", settings.path);
		if (rename(settings.path, r->backup))
			die(STATUS_USAGE, "cannot move %s aside: %s", settings.path,
			    errno_text(errno));
	}
	fd = open(settings.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		die(STATUS_USAGE, "cannot write %s: %s", settings.path, errno_text(errno));
	writer_start(&r->writer, fd);
}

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

static void drain_last_passes(struct live *live, struct capture_writer *writer)
{
	scan_rings(live);
	live_drain(live, writer);
	report_problem(live);
}

static int record_runs(struct recording *r, char **command)
{
	struct live live = { .recorder = getpid(), .removes_ended = true };
	struct cpu_mask allowed = allowed_cpus();
	int status = 0;

	setenv_number("RAWPMU_RECORDER", getpid());
	if (settings.events) {
		check_events();
		setenv("RAWPMU_EVENTS", settings.events, true);
	}
	for (; live.run < settings.runs && !status && !stop_signal && !r->writer.failure;
	     live.run++) {
		struct child child = child_prepare(command, settings.cpu);
		struct pace pace = { 0 };

		/* The command must not inherit this process's move off the measured CPUs. */
		if (settings.cpu == ANY_CPU)
			sched_setaffinity(child.pid, sizeof(allowed), allowed.sets);
		else
			stay_off_cpu(settings.cpu);
		if (!live.run)
			open_output(r);
		if (child_start(&child))
			while (!child_wait(
				&child, r->writer.failure ? -1 : keep_up(&live, &r->writer, &pace)))
				;
		drain_last_passes(&live, &r->writer);
		status = child.status;
	}
	r->runs = live.run;
	live_close(&live);
	return status;
}

static void record_process(struct recording *r)
{
	struct live live = { .pid = settings.pid,
			     .with_dead = !process_lives(settings.pid),
			     .removes_ended = true };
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
	require_rings(&live);
	for (size_t i = 0; i < live.count; i++)
		if (live.rings[i]->ring && !live.rings[i]->settings->on)
			warn("region '%s' is switched off: `rawpmu ctl -p %d on`",
			     live.rings[i]->stream.name, settings.pid);
	open_output(r);
	end = seconds_now() + settings.duration;
	while (!stop_signal && !r->writer.failure && (!settings.duration || seconds_now() < end) &&
	       (live.usable || process_lives(settings.pid)))
		sleep_for(keep_up(&live, &r->writer, &pace));
	drain_last_passes(&live, &r->writer);
	live_close(&live);
}

static void print_totals(const struct recording *r)
{
	struct json json = { .out = stdout };

	if (!settings.json) {
		warn("%s passes in %u run%s, %s dropped, saved to %s",
		     count_cell((int64_t)r->writer.passes).text, r->runs, r->runs == 1 ? "" : "s",
		     count_cell((int64_t)r->writer.dropped).text, settings.path);
		if (r->writer.dropped > r->writer.misplaced)
			warn("where the program outran the recorder, raise --ring, write to a faster "
			     "disk, or sample");
		if (r->writer.misplaced)
			warn("dropped because another thread made them, or a signal handler while "
			     "a pass was being published: %s",
			     count_cell((int64_t)r->writer.misplaced).text);
		if (r->writer.abandoned || r->writer.unmatched) {
			SCOPED_TEXT(text, unpaired_text(r->writer.abandoned, r->writer.unmatched));

			warn("%s", text);
		}
		return;
	}
	json_object(&json, NULL);
	json_string(&json, "path", settings.path);
	json_count(&json, "runs", r->runs);
	json_unsigned(&json, "passes", r->writer.passes);
	json_unsigned(&json, "dropped", r->writer.dropped);
	json_unsigned(&json, "abandoned", r->writer.abandoned);
	json_unsigned(&json, "unmatched", r->writer.unmatched);
	json_close(&json);
}

static int conclude(struct recording *r, int status)
{
	writer_finish(&r->writer);
	if (close(r->writer.fd) && !r->writer.failure)
		r->writer.failure = errno;
	if (r->writer.failure)
		warn("cannot write %s: %s. The passes before that can be read", settings.path,
		     r->writer.failure == E2BIG ? "too many streams" :
						  errno_text(r->writer.failure));
	/* A command that never ran must not displace the last good capture. */
	if (!r->writer.streams && status && r->backup && !rename(r->backup, settings.path))
		warn("nothing was recorded, so %s is as it was", settings.path);
	else if (!r->writer.streams)
		warn("nothing was recorded: the program made no region, or its rawpmu_open() "
		     "failed");
	else
		print_totals(r);
	free(r->backup);
	if (status)
		return status;
	return r->writer.failure || !r->writer.passes ? STATUS_UNMEASURED : STATUS_DONE;
}

static int run(char **arguments)
{
	bool for_command = settings.cpu != ANY_CPU || settings.runs > 1 || settings.ring_mib ||
			   settings.counters_per_pass;
	struct recording r = { .runs = 1 };
	int status = 0;

	if (!settings.pid == !*arguments)
		die(STATUS_USAGE, "give either a command or -p PID; see --help");
	if (settings.pid ? for_command : settings.duration > 0)
		die(STATUS_USAGE,
		    "--cpu, -r, --ring and --counters-per-pass are for a command, and --duration "
		    "is for -p");
	if (settings.ring_mib)
		setenv_number("RAWPMU_RING_MIB", settings.ring_mib);
	if (settings.counters_per_pass)
		setenv_number("RAWPMU_COUNTERS_PER_PASS", settings.counters_per_pass);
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
	.usage = "rawpmu record [-e EVENTS] [--cpu N] [-r RUNS] [-o FILE] -- COMMAND...\n"
		 "rawpmu record [-e EVENTS] [--duration TIME] [-o FILE] -p PID",
	.description =
		"Saves every pass of a program's regions, from another CPU. With the pid of a process that has\n"
		"crashed, saves its last passes.",
	.options = options,
	.epilogue =
		"The status is the command's, or 3 if that was 0 and nothing could be recorded.",
	.runs_program = true,
	.run = run,
};
