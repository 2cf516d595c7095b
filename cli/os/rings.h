/* SPDX-License-Identifier: MIT */
/* Follows the rings of running programs, with the waiting and the messages that this takes. */
#ifndef CLI_OS_RINGS_H
#define CLI_OS_RINGS_H

#include "analysis/live/drain.h"
#include "os/messages.h"

/* Like live_scan(), but also reports problems and moves this process off the measured CPUs. */
unsigned int scan_rings(struct live *live);
/* Warns of @live's latest problem, if it has one, and forgets it. */
void report_problem(struct live *live);
/* Exits, saying why, unless a scan finds a ring. */
void require_rings(struct live *live);

/*
 * Makes process live.pid leave its rings for @live when they end. If that is 0, it is the commands
 * that this process goes on to start that do so, or with live.all any program.
 */
void start_recording(struct live *live);
/* Undoes that, and closes @live. */
void stop_recording(struct live *live);

/* The state of keep_up(), which drains often when the rings fill fast. It starts as zeros. */
struct pace {
	double pause, scanned_at;
};

/* Drains the rings into @writer, and returns how long to wait before the next call. */
double keep_up(struct live *live, struct capture_writer *writer, struct pace *pace);
/* Scans and drains once more. */
void drain_last_passes(struct live *live, struct capture_writer *writer);
/* The same, for a command that has ended. The capture says so if anything of it goes on. */
void finish_command(struct live *live, struct capture_writer *writer, bool left_processes);

#endif
