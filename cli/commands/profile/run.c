// SPDX-License-Identifier: MIT
/* perf attaches to a child of ours, so that the program's status and output stay its own. */
#include "commands/profile/run.h"
#include "commands/profile/leaderless.h"
#include "commands/profile/watch.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/avoid_cpu.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "os/messages.h"
#include "os/rings.h"
#include "rawpmu_device.h"
#include "view/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SAMPLES, PASSES, LOG, FILES };
enum { MOST_ARGUMENTS = 24 + 2 * MAX_SAMPLED };
enum { MOST_LOG_BYTES = 1 << 20 };

/* The files have these temporary names until the end, so a failed run costs no earlier profile. */
static char *unfinished[FILES];

struct sampler {
	const struct sampling *asked;
	const struct perf_events *events;
	struct child perf;
	int control; /* our end of the socket on which perf takes commands */
	struct watch watch;
	struct live live;
	struct capture_writer writer;
	struct pace pace;
	char *mappings; /* of a process whose main thread has exited */
};

static void remove_unfinished(void)
{
	for (int i = 0; i < FILES; i++)
		unlink(unfinished[i]);
}

static void prepare_files(const char *path, struct capture_writer *writer)
{
	static const char *const kinds[FILES] = { "samples", "passes", "log" };
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		die(STATUS_USAGE, "%s is no ordinary file, and the samples must be read back",
		    path);
	for (int i = 0; i < FILES; i++)
		unfinished[i] = format_text("%s.%d.%s", path, getpid(), kinds[i]);
	atexit(remove_unfinished);
	fd = open(unfinished[PASSES], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		die(STATUS_USAGE, "cannot write %s: %s", path, errno_text(errno));
	writer_start(writer, fd);
}

/* Gives the files their names. The earlier profile becomes PATH.old, and its passes go with it. */
static void keep_files(const char *path, bool has_passes)
{
	char *passes = format_text("%s" CAPTURE_SUFFIX, path);
	char *old = format_text("%s.old", path);
	char *old_passes = format_text("%s" CAPTURE_SUFFIX, old);

	if (!rename(path, old))
		unlink(old_passes);
	rename(passes, old_passes);
	if (rename(unfinished[SAMPLES], path) || (has_passes && rename(unfinished[PASSES], passes)))
		die(STATUS_UNMEASURED, "cannot write %s: %s", path, errno_text(errno));
	free(passes);
	free(old);
	free(old_passes);
}

static void __attribute__((noreturn)) die_of_perf(const struct sampler *s)
{
	char *log = NULL;

	if (!read_text_file(unfinished[LOG], MOST_LOG_BYTES, &log, NULL))
		print_lines(stderr, "perf: ", log);
	die(STATUS_UNMEASURED, "perf record failed with status %d", s->perf.status);
}

/* Returns once perf is sampling, since only then does it answer a ping; false if it never does. */
static bool start_perf(struct sampler *s, pid_t target)
{
	const struct sampling *asked = s->asked;
	char control[32], pid[16], rate[24], answer[8];
	const char *argv[MOST_ARGUMENTS] = {
		"perf",
		"record",
		"--buildid-mmap",
		"--no-bpf-event",
		"-o",
		unfinished[SAMPLES],
		"--control",
		control,
		"-p",
		pid,
	};
	size_t count = 10;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC))
		die(STATUS_UNMEASURED, "cannot make a socket: %s", errno_text(errno));
	snprintf(control, sizeof(control), "fd:%d,%d", ends[1], ends[1]);
	snprintf(pid, sizeof(pid), "%d", target);
	snprintf(rate, sizeof(rate), "%" PRIu64, asked->period ?: asked->frequency);
	argv[count++] = asked->period ? "-c" : "-F";
	argv[count++] = rate;
	/* perf's unwinder would mistake the libc that our child has before its exec for the
	 * program's. */
	if (!asked->pid && asked->unwinding && has_prefix(asked->unwinding, "dwarf"))
		argv[count++] = "--synth=task";
	if (asked->unwinding) {
		argv[count++] = "--call-graph";
		argv[count++] = asked->unwinding;
	}
	for (unsigned int i = 0; i < s->events->count; i++) {
		argv[count++] = "-e";
		argv[count++] = s->events->arguments[i];
	}
	/* A dummy event takes no samples, and its time is the measure of the others'. */
	if (s->events->hardware_count) {
		argv[count++] = "--running-time";
		argv[count++] = "-e";
		argv[count++] = "dummy:u";
	}
	s->perf = start_tool(argv, "/dev/null", unfinished[LOG]);
	s->control = ends[0];
	close(ends[1]);
	if (send(s->control, "ping\n", 5, MSG_NOSIGNAL) <= 0 ||
	    read(s->control, answer, sizeof(answer)) <= 0)
		return false;
	if (s->events->hardware_count)
		s->watch = watch_start(s->perf.pid);
	return true;
}

static void __attribute__((noreturn)) die_of_start(struct sampler *s)
{
	if (!s->perf.pid)
		die(STATUS_UNMEASURED, "cannot run perf, which does the sampling: " INSTALL_PERF);
	child_wait(&s->perf, -1);
	die_of_perf(s);
}

/* perf may have ended already, with the program or at the terminal's interrupt. */
static void stop_perf(struct sampler *s)
{
	send(s->control, "stop\n", 5, MSG_NOSIGNAL);
	child_wait(&s->perf, -1);
	close(s->control);
	if (s->perf.status && s->perf.status != SIGNALLED + stop_signal)
		die_of_perf(s);
}

/* Gives the command's library a backend that leaves the PMU to perf. */
static void set_environment(bool has_pmu)
{
	const char *backend = getenv("RAWPMU_BACKEND");

	if (!backend || !same_name(backend, "time"))
		setenv("RAWPMU_BACKEND", has_pmu ? "perf" : "time", true);
	/* Cycles alone can rank the passes, which leaves the other counters for the samples. */
	if (has_pmu)
		setenv("RAWPMU_EVENTS", "cycles", true);
}

static void look_at_finished_ring(const struct live_ring *ring, void *hooking)
{
	hooking_note_ring(hooking, ring);
}

/* Returns the command's status. */
static int sample_command(struct sampler *s, bool *ran)
{
	struct hooking *hooking = s->asked->hooking;
	int cpu = s->asked->cpu;
	struct child child;

	set_environment(s->events->has_pmu);
	s->live = (struct live){ .on_last_drain = look_at_finished_ring, .data = hooking };
	start_recording(&s->live);
	child = hooking_prepare_child(hooking, s->asked->command, cpu);
	if (cpu != ANY_CPU)
		stay_off_cpu(cpu);
	if (!start_perf(s, child.pid)) {
		child_abandon(&child);
		die_of_start(s);
	}
	hooking_begin_run(hooking, &child);
	*ran = child_start(&child);
	while (!child_wait(&child, keep_up(&s->live, &s->writer, &s->pace)))
		;
	hooking_end_run(hooking);
	hooking_finish(hooking, &s->live);
	*ran &= !hooking_ended_command(hooking);
	finish_command(&s->live, &s->writer, false);
	return hooking_ended_command(hooking) ? STATUS_USAGE : child.status;
}

static bool has_module_session(pid_t pid)
{
	SCOPED_TEXT(maps, read_mappings(pid));

	return maps && strstr(maps, " " RAWPMU_DEVICE "\n");
}

/* As in perf, a command beside -p only says for how long. Returns its status. */
static int sample_process(struct sampler *s, bool *ran)
{
	struct child timer = { 0 };
	double duration = s->asked->duration, end;
	pid_t pid = s->asked->pid;

	s->live.pid = pid;
	if (s->asked->needs_passes)
		require_rings(&s->live);
	if (s->events->hardware_count && has_module_session(pid))
		die(STATUS_UNMEASURED,
		    "process %d holds its CPU's counters through the module, so perf cannot "
		    "sample them: use -e cpu-clock, or restart it with RAWPMU_BACKEND=perf",
		    pid);
	scan_rings(&s->live);
	if (!start_perf(s, pid))
		die_of_start(s);
	if (living_thread(pid) != pid)
		s->mappings = read_mappings(pid);
	/* Open the rings afresh, so that passes from before the first sample are not ranked. */
	live_close(&s->live);
	s->live = (struct live){ .pid = pid };
	start_recording(&s->live);
	if (*s->asked->command) {
		timer = child_prepare(s->asked->command, ANY_CPU);
		*ran = child_start(&timer);
	}
	end = seconds_now() + duration;
	while (!stop_signal && (!duration || seconds_now() < end) && !child_wait(&s->perf, 0) &&
	       !(timer.pid && child_wait(&timer, 0)))
		sleep_for(keep_up(&s->live, &s->writer, &s->pace));
	drain_last_passes(&s->live, &s->writer);
	if (!timer.pid || timer.ended)
		return stop_signal ? 0 : timer.status;
	kill(timer.pid, SIGTERM);
	return 0;
}

int run_perf(const struct sampling *sampling, const struct perf_events *events,
	     struct buffer *notes, bool *recorded)
{
	struct sampler s = { .asked = sampling, .events = events };
	int status;

	prepare_files(sampling->path, &s.writer);
	catch_stop_signals();
	*recorded = true;
	status = sampling->pid ? sample_process(&s, recorded) : sample_command(&s, recorded);
	stop_recording(&s.live);
	stop_perf(&s);
	writer_finish(&s.writer);
	if (close(s.writer.fd) || s.writer.failure)
		buffer_add_note(notes, "not every pass could be saved: %s",
				errno_text(s.writer.failure ? s.writer.failure : errno));
	if (events->hardware_count)
		watch_finish(&s.watch, events, unfinished[SAMPLES], unfinished[PASSES]);
	if (s.mappings)
		append_mappings(unfinished[SAMPLES], sampling->pid, s.mappings);
	free(s.mappings);
	if (*recorded)
		keep_files(sampling->path, s.writer.streams);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	return status;
}
