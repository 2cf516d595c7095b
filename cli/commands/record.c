// SPDX-License-Identifier: MIT
#include "view/captures.h"
#include "os/child.h"
#include "os/host.h"
#include "os/rings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
	"Usage: rawpmu record [-e EVENTS] [--cpu N] [-r RUNS] [-o FILE] -- COMMAND...\n"
	"       rawpmu record [-e EVENTS] [--duration TIME] [-o FILE] -p PID\n\n"
	"Saves every pass of a program's regions, from another CPU. With the pid of a process that has\n"
	"crashed, saves its last passes.\n\n"
	"  -e, --event LIST     events to add to the program's own; try @tail\n"
	"  -o, --output FILE    the capture (default: " DEFAULT_CAPTURE
	"); an old one becomes FILE.old\n"
	"      --cpu N          pin the command to this CPU, as the module needs\n"
	"  -r, --repeat RUNS    run it so many times; diff wants at least 3\n"
	"      --ring MIB       the size of each of its rings (default: 16)\n"
	"  -p, --pid PID        a running process, until it ends or this is interrupted\n"
	"      --duration TIME  with -p, stop after this long\n"
	"      --json           print the totals as JSON\n\n"
	"The status is the command's, or 3 if that was 0 and nothing could be recorded.\n";

struct recording {
	const char *path;
	char *events, *backup, **command;
	int cpu;
	pid_t pid;
	unsigned int runs;
	double duration;
	bool json;
	struct capture_writer writer;
};

static void open_output(struct recording *r)
{
	struct stat status;
	int fd;

	if (!lstat(r->path, &status) && S_ISREG(status.st_mode) && status.st_size) {
		r->backup = format_text("%s.old", r->path);
		if (rename(r->path, r->backup))
			die(STATUS_USAGE, "cannot move %s aside: %s", r->path, errno_text(errno));
	}
	fd = open(r->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		die(STATUS_USAGE, "cannot write %s: %s", r->path, errno_text(errno));
	writer_start(&r->writer, fd);
}

/* Finds a typo before the program does, which might carry on without its session. */
static void check_events(const struct recording *r)
{
	struct host host = host_describe(NULL, r->cpu);
	struct rawpmu_error error;
	bool known = false;

	for (size_t i = 0; i < host.count && !known; i++) {
		struct event_list list = { 0 };
		struct catalog catalog;

		catalog_init(&catalog, &host.cpus[i]);
		known = first_of_type(&host, i) &&
			!event_list_parse(&catalog, r->events, MODE_USER, &list, &error);
		event_list_free(&list);
		catalog_free(&catalog);
	}
	if (!known && host.count)
		die_of(&error);
	free(host.cpus);
}

static void set_number(const char *variable, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	setenv(variable, text, true);
}

static void finish_rings(struct live *live, struct capture_writer *writer)
{
	scan_rings(live);
	live_drain(live, writer);
	report_problem(live);
}

static int record_command_runs(struct recording *r)
{
	struct live live = { .recorder = getpid(), .removes_ended = true };
	struct cpu_mask allowed = allowed_cpus();
	int status = 0;

	set_number("RAWPMU_RECORDER", getpid());
	if (r->events) {
		check_events(r);
		setenv("RAWPMU_EVENTS", r->events, true);
	}
	for (; live.run < r->runs && !status && !stop_signal && !r->writer.failure; live.run++) {
		struct child child = child_prepare(r->command, r->cpu);
		struct pace pace = { 0 };

		/*
		 * This process has moved off the measured CPUs, and the command must not inherit
		 * that.
		 */
		if (r->cpu == ANY_CPU)
			sched_setaffinity(child.pid, sizeof(allowed), allowed.sets);
		else
			stay_off_cpu(r->cpu);
		if (!live.run)
			open_output(r);
		if (child_start(&child))
			while (!child_wait(
				&child, r->writer.failure ? -1 : keep_up(&live, &r->writer, &pace)))
				;
		finish_rings(&live, &r->writer);
		status = child.status;
	}
	r->runs = live.run;
	live_close(&live);
	return status;
}

static void record_process(struct recording *r)
{
	struct live live = { .pid = r->pid,
			     .with_dead = !process_lives(r->pid),
			     .removes_ended = true };
	struct pace pace = { 0 };
	double end;

	if (r->events) {
		struct live control = { .pid = r->pid, .writable = true };
		enum status status;

		require_rings(&control);
		status = change_events(&control, r->events, 5);
		if (status != STATUS_DONE && status != STATUS_INCONCLUSIVE)
			exit(status);
		live_close(&control);
	}
	require_rings(&live);
	for (size_t i = 0; i < live.count; i++)
		if (live.rings[i]->ring && !live.rings[i]->ring->on)
			warn("region '%s' is switched off: `rawpmu ctl -p %d on`",
			     live.rings[i]->stream.name, r->pid);
	open_output(r);
	end = seconds_now() + r->duration;
	while (!stop_signal && !r->writer.failure && (!r->duration || seconds_now() < end) &&
	       (live.usable || process_lives(r->pid)))
		sleep_for(keep_up(&live, &r->writer, &pace));
	finish_rings(&live, &r->writer);
	live_close(&live);
}

static void print_totals(const struct recording *r)
{
	struct json json = { .out = stdout };

	if (!r->json) {
		warn("%s passes in %u run%s, %s dropped, saved to %s",
		     count_cell((int64_t)r->writer.passes).text, r->runs, r->runs == 1 ? "" : "s",
		     count_cell((int64_t)r->writer.dropped).text, r->path);
		if (r->writer.dropped)
			warn("where the program outran the recorder, raise --ring, write to a faster "
			     "disk, or sample");
		return;
	}
	json_object(&json, NULL);
	json_string(&json, "path", r->path);
	json_count(&json, "runs", r->runs);
	json_unsigned(&json, "passes", r->writer.passes);
	json_unsigned(&json, "dropped", r->writer.dropped);
	json_close(&json);
}

static int conclude(struct recording *r, int status)
{
	writer_finish(&r->writer);
	if (close(r->writer.fd) && !r->writer.failure)
		r->writer.failure = errno;
	if (r->writer.failure)
		warn("cannot write %s: %s. The passes before that can be read", r->path,
		     r->writer.failure == E2BIG ? "too many streams" :
						  errno_text(r->writer.failure));
	/* A command that never ran must not cost the last good capture. */
	if (!r->writer.streams && status && r->backup && !rename(r->backup, r->path))
		warn("nothing was recorded, so %s is as it was", r->path);
	else if (!r->writer.streams)
		warn("nothing was recorded: the program made no region, or its rawpmu_open() "
		     "failed");
	else
		print_totals(r);
	free(r->backup);
	free(r->events);
	if (status)
		return status;
	return r->writer.failure || !r->writer.passes ? STATUS_UNMEASURED : STATUS_DONE;
}

static int run(int argc, char **argv)
{
	enum { OPTION_CPU = FIRST_LONG_OPTION, OPTION_RING, OPTION_DURATION };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "event", required_argument, NULL, 'e' },
		{ "output", required_argument, NULL, 'o' },
		{ "cpu", required_argument, NULL, OPTION_CPU },
		{ "repeat", required_argument, NULL, 'r' },
		{ "ring", required_argument, NULL, OPTION_RING },
		{ "pid", required_argument, NULL, 'p' },
		{ "duration", required_argument, NULL, OPTION_DURATION },
		{ 0 },
	};
	struct recording r = { .path = DEFAULT_CAPTURE, .cpu = ANY_CPU, .runs = 1 };
	uint64_t ring = 0;
	int status = 0;

	for (int option; (option = next_option(argc, argv, "+e:o:r:p:", options)) >= 0;) {
		if (option == 'e')
			add_to_list(&r.events, optarg);
		else if (option == 'o')
			r.path = optarg;
		else if (option == OPTION_CPU)
			r.cpu = (int)number_option("--cpu", optarg, 0, MAX_CPUS - 1);
		else if (option == 'r')
			r.runs = number_option("-r", optarg, 1, CAPTURE_MAX_RUNS);
		else if (option == OPTION_RING)
			ring = number_option("--ring", optarg, 1, RING_MOST_BYTES >> 20);
		else if (option == 'p')
			r.pid = (pid_t)number_option("-p", optarg, 1, INT32_MAX);
		else if (option == OPTION_DURATION)
			r.duration = seconds_option("--duration", optarg);
		r.json |= option == OPTION_JSON;
	}
	r.command = argv + optind;
	if (!r.pid == !*r.command)
		die(STATUS_USAGE, "give either a command or -p PID; see --help");
	if (r.pid ? r.cpu != ANY_CPU || r.runs > 1 || ring : r.duration > 0)
		die(STATUS_USAGE,
		    "--cpu, -r and --ring are for a command, and --duration is for -p");
	if (ring)
		set_number("RAWPMU_RING_MIB", ring);
	catch_stop_signals();
	if (r.pid)
		record_process(&r);
	else
		status = record_command_runs(&r);
	ring_remove_stale(DEAD_PROCESSES_SPARED);
	return conclude(&r, status);
}

const struct command record_command = { "record", "save every pass of a program's regions", help,
					run };
