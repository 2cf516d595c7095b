// SPDX-License-Identifier: MIT
/*
 * Running perf beside the program while its rings are drained. perf attaches to a child of ours, so
 * that the program's status and output are its own.
 */
#include "os/child.h"
#include "os/host.h"
#include "os/rings.h"
#include "commands/profile/profile.h"
#include "rawpmu_device.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	SAMPLES,
	PASSES,
	LOG,
	FILES,
	MOST_ARGUMENTS = 20 + 2 * MAX_SAMPLED,
	MOST_LOG_BYTES = 1 << 20
};

enum { MOST_MAPS_BYTES = 64 << 20 };

/* Each is written under another name, so that a failed run costs no earlier profile. */
static char *unfinished[FILES];

struct sampler {
	struct child perf;
	int control;
	struct live live;
	struct capture_writer writer;
	struct pace pace;
};

static void remove_unfinished(void)
{
	for (int i = 0; i < FILES; i++)
		unlink(unfinished[i]);
}

static void prepare_files(const struct profile *p, struct sampler *s)
{
	static const char *const kinds[FILES] = { "samples", "passes", "log" };
	struct stat status;
	int fd;

	if (!stat(p->path, &status) && !S_ISREG(status.st_mode))
		die(STATUS_USAGE, "%s is no ordinary file, and the samples must be read back",
		    p->path);
	for (int i = 0; i < FILES; i++)
		unfinished[i] = format_text("%s.%d.%s", p->path, getpid(), kinds[i]);
	atexit(remove_unfinished);
	fd = open(unfinished[PASSES], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		die(STATUS_USAGE, "cannot write %s: %s", p->path, errno_text(errno));
	writer_start(&s->writer, fd);
}

static void keep_files(const struct profile *p, bool has_passes)
{
	char *passes = format_text("%s" CAPTURE_SUFFIX, p->path);
	char *old = format_text("%s.old", p->path),
	     *old_passes = format_text("%s" CAPTURE_SUFFIX, old);

	if (!rename(p->path, old))
		unlink(old_passes);
	rename(passes, old_passes);
	if (rename(unfinished[SAMPLES], p->path) ||
	    (has_passes && rename(unfinished[PASSES], passes)))
		die(STATUS_UNMEASURED, "cannot write %s: %s", p->path, errno_text(errno));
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

/* perf answers once its events are on. */
static bool start_perf(const struct profile *p, struct sampler *s, pid_t target)
{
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
	snprintf(rate, sizeof(rate), "%" PRIu64, p->period ? p->period : p->frequency);
	argv[count++] = p->period ? "-c" : "-F";
	argv[count++] = rate;
	if (p->stacks)
		argv[count++] = "--call-graph=fp";
	for (unsigned int i = 0; i < p->perf_event_count; i++) {
		argv[count++] = "-e";
		argv[count++] = p->perf_events[i];
	}
	s->perf = start_tool(argv, "/dev/null", unfinished[LOG]);
	s->control = ends[0];
	close(ends[1]);
	return send(s->control, "ping\n", 5, MSG_NOSIGNAL) > 0 &&
	       read(s->control, answer, sizeof(answer)) > 0;
}

static void __attribute__((noreturn)) die_of_start(struct sampler *s)
{
	if (!s->perf.pid)
		die(STATUS_UNMEASURED,
		    "cannot run perf, which does the sampling: install linux-perf (Debian), "
		    "linux-tools-generic (Ubuntu) or perf (RHEL)");
	child_wait(&s->perf, -1);
	die_of_perf(s);
}

/* perf may have ended with the program, or at the terminal's interrupt. */
static void stop_perf(struct sampler *s)
{
	send(s->control, "stop\n", 5, MSG_NOSIGNAL);
	child_wait(&s->perf, -1);
	close(s->control);
	if (s->perf.status && s->perf.status != SIGNALLED + stop_signal)
		die_of_perf(s);
}

static int profile_command_run(const struct profile *p, struct sampler *s, bool *ran)
{
	const char *chosen = getenv("RAWPMU_BACKEND");
	bool keeps_time = chosen && same_name(chosen, "time");
	struct child child;
	char recorder[16];

	snprintf(recorder, sizeof(recorder), "%d", getpid());
	setenv("RAWPMU_RECORDER", recorder, true);
	if (!keeps_time)
		setenv("RAWPMU_BACKEND", p->has_pmu ? "perf" : "time", true);
	/* This ranks the passes, and leaves the other counters to the samples. */
	if (p->has_pmu)
		setenv("RAWPMU_EVENTS", "cycles", true);
	s->live.recorder = getpid();
	child = child_prepare(p->command, p->cpu);
	if (p->cpu != ANY_CPU)
		stay_off_cpu(p->cpu);
	if (!start_perf(p, s, child.pid)) {
		child_abandon(&child);
		die_of_start(s);
	}
	*ran = child_start(&child);
	while (!child_wait(&child,
			   s->writer.failure ? -1 : keep_up(&s->live, &s->writer, &s->pace)))
		;
	return child.status;
}

static bool has_module_session(pid_t pid)
{
	char *path = format_text("/proc/%d/maps", pid), *maps = NULL;
	bool has = !read_text_file(path, MOST_MAPS_BYTES, &maps, NULL) &&
		   strstr(maps, " " RAWPMU_DEVICE "\n");

	free(path);
	free(maps);
	return has;
}

static void profile_process(const struct profile *p, struct sampler *s)
{
	double end;

	s->live.pid = p->pid;
	if (p->region || p->slowest)
		require_rings(&s->live);
	if (p->samples_hardware && has_module_session(p->pid))
		die(STATUS_UNMEASURED,
		    "process %d holds its CPU's counters through the module, so perf cannot "
		    "sample them: use -e cpu-clock, or restart it with RAWPMU_BACKEND=perf",
		    p->pid);
	scan_rings(&s->live);
	if (!start_perf(p, s, p->pid))
		die_of_start(s);
	/* Passes from before the first sample must not be ranked. */
	live_close(&s->live);
	s->live = (struct live){ .pid = p->pid, .removes_ended = true };
	end = seconds_now() + p->duration;
	while (!stop_signal && (!p->duration || seconds_now() < end) && !child_wait(&s->perf, 0))
		sleep_for(keep_up(&s->live, &s->writer, &s->pace));
}

int run_perf(struct profile *p, bool *recorded)
{
	struct sampler s = { .live.removes_ended = true };
	int status = 0;

	prepare_files(p, &s);
	catch_stop_signals();
	*recorded = true;
	if (p->pid)
		profile_process(p, &s);
	else
		status = profile_command_run(p, &s, recorded);
	scan_rings(&s.live);
	live_drain(&s.live, &s.writer);
	report_problem(&s.live);
	live_close(&s.live);
	stop_perf(&s);
	writer_finish(&s.writer);
	if (close(s.writer.fd) || s.writer.failure)
		add_note(p, "not every pass could be saved: %s",
			 errno_text(s.writer.failure ? s.writer.failure : errno));
	if (*recorded)
		keep_files(p, s.writer.streams);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	return status;
}
