// SPDX-License-Identifier: MIT
#include "os/rings.h"
#include "analysis/live/announce.h"
#include "os/avoid_cpu.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/file_limit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCAN_EVERY 0.01
#define LONGEST_PAUSE 0.01
#define SHORTEST_PAUSE 0.0001

void report_problem(struct live *live)
{
	if (live->problem.code)
		warn("%s", live->problem.text);
	live->problem.code = 0;
}

unsigned int scan_rings(struct live *live)
{
	unsigned int added;

	/* The limit stays while a command is recorded, since its later runs would inherit it. */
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
	if (live->announcement && live->losses.length)
		warn("%.*s", (int)strcspn(live->losses.bytes, "\n"), live->losses.bytes);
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

/* die() exits with the reader still open. */
static struct live *announced;

static void withdraw_at_exit(void)
{
	if (announced)
		live_withdraw(announced);
}

void start_recording(struct live *live)
{
	char directory[PATH_MAX], number[16];

	live_announce(live);
	announced = live;
	atexit(withdraw_at_exit);
	if (!live->recorder)
		return;
	snprintf(number, sizeof(number), "%d", live->recorder);
	setenv("RAWPMU_RECORDER", number, true);
	/* The command may change its directory. */
	if (*ring_directory() != '/' && realpath(ring_directory(), directory))
		setenv("RAWPMU_RING_DIR", directory, true);
}

void stop_recording(struct live *live)
{
	live_close(live);
	announced = NULL;
}

double keep_up(struct live *live, struct capture_writer *writer, struct pace *pace)
{
	double fullest;

	/* Nothing more can be saved, so the programs must stop leaving their rings. */
	if (writer->failure) {
		live_withdraw(live);
		return LONGEST_PAUSE;
	}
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

void drain_last_passes(struct live *live, struct capture_writer *writer)
{
	scan_rings(live);
	live_drain(live, writer);
	live_flush(live, writer);
	save_clock(writer);
	report_problem(live);
}

void finish_command(struct live *live, struct capture_writer *writer, bool left_processes)
{
	drain_last_passes(live, writer);
	for (size_t i = 0; i < live->count; i++) {
		const struct live_ring *r = live->rings[i];

		if (r->ring && !r->ended)
			live_add_loss(live,
				      "process %d (%s) outlives the command, and its later passes "
				      "are not recorded. Have the command wait for it, or use -p",
				      r->id.pid, stream_value(&r->stream, "program"));
	}
	if (left_processes && !live_has_writers(live))
		live_add_loss(live, "the command left a process running, whose passes are not "
				    "recorded if it makes any");
	live_drain(live, writer);
	live_flush(live, writer);
}
