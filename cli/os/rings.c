// SPDX-License-Identifier: MIT
#include "os/rings.h"
#include "view/captures.h"
#include "os/child.h"
#include "os/host.h"

#include <sys/mman.h>

#define SCAN_EVERY 0.01
#define LONGEST_PAUSE 0.01
#define SHORTEST_PAUSE 0.0001

void stay_off_cpu(int cpu)
{
	static struct cpu_mask measured;
	struct cpu_mask choices[] = { allowed_cpus(), online_cpus() };

	if (mask_has(&measured, cpu))
		return;
	mask_add(&measured, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		for (int other = 0; other < MAX_CPUS; other++)
			if (mask_has(&measured, other))
				CPU_CLR_S(other, sizeof(choices[i]), choices[i].sets);
		if (move_to(&choices[i]))
			return;
	}
	warn("every CPU is being measured, so this command shares one and will disturb it");
}

void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

void report_problem(struct live *live)
{
	if (live->problem.code)
		warn("%s", live->problem.text);
	live->problem.code = 0;
}

unsigned int scan_rings(struct live *live)
{
	unsigned int added;

	/* Not while recording a command, whose later runs would inherit it. */
	if (!live->scanned && !live->recorder)
		allow_many_files();
	added = live_scan(live);
	report_problem(live);
	for (size_t i = 0; added && i < live->count; i++)
		if (live->rings[i]->ring && live->rings[i]->stream.pinned && !live->rings[i]->ended)
			stay_off_cpu(live->rings[i]->stream.cpu.number);
	return added;
}

void require_rings(struct live *live)
{
	scan_rings(live);
	if (live->usable)
		return;
	if (!live->pid)
		die(STATUS_UNMEASURED, "no program of yours has a region: there is no ring in %s",
		    ring_directory());
	if (!process_lives(live->pid))
		die(STATUS_UNMEASURED, "process %d is not running%s", live->pid,
		    live->with_dead ? ", and has left no ring" : "");
	die(STATUS_UNMEASURED,
	    "process %d has no ring that you can read in %s: it has not "
	    "called rawpmu_region(), or has another RAWPMU_RING_DIR",
	    live->pid, ring_directory());
}

double keep_up(struct live *live, struct capture_writer *writer, struct pace *pace)
{
	double fullest;

	if (seconds_now() - pace->scanned_at >= SCAN_EVERY) {
		pace->pause = scan_rings(live) ? SHORTEST_PAUSE : pace->pause;
		pace->scanned_at = seconds_now();
	}
	fullest = live_drain(live, writer);
	pace->pause = fullest > 0.1  ? pace->pause / 4 :
		      fullest < 0.03 ? pace->pause * 1.5 :
				       pace->pause;
	pace->pause = MAX(MIN(pace->pause, LONGEST_PAUSE), SHORTEST_PAUSE);
	return fullest > 0.25 ? 0 : pace->pause;
}

void capture_interval(struct live *live, double seconds, struct capture *capture)
{
	int fd = memfd_create("rawpmu", MFD_CLOEXEC);
	double end = seconds_now() + seconds;
	struct capture_writer writer;
	struct pace pace = { 0 };

	if (fd < 0)
		die(STATUS_UNMEASURED, "cannot make a file in memory: %s", errno_text(errno));
	writer_start(&writer, fd);
	live_describe_again(live);
	for (;;) {
		double pause = keep_up(live, &writer, &pace), left = end - seconds_now();

		if (left <= 0 || stop_signal || writer.failure)
			break;
		sleep_for(MIN(pause, left));
	}
	writer_finish(&writer);
	if (writer.failure)
		die(STATUS_UNMEASURED, "cannot keep the passes in memory: %s",
		    errno_text(writer.failure));
	open_capture_fd(capture, fd, "the live passes");
}
