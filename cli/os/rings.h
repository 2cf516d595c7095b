/* SPDX-License-Identifier: MIT */
/* Follows the rings of running programs, with the waiting and the messages that this takes. */
#ifndef CLI_OS_RINGS_H
#define CLI_OS_RINGS_H

#include "analysis/live/live.h"
#include "os/messages.h"

/* Like live_scan(), but also reports problems and moves this process off the measured CPUs. */
unsigned int scan_rings(struct live *live);
/* Warns of @live's latest problem, if it has one, and forgets it. */
void report_problem(struct live *live);
/* Exits, saying why, unless a scan finds a ring. */
void require_rings(struct live *live);

/* The state of keep_up(), which drains often when the rings fill fast. It starts as zeros. */
struct pace {
	double pause, scanned_at;
};

/* Drains the rings into @writer, and returns how long to wait before the next call. */
double keep_up(struct live *live, struct capture_writer *writer, struct pace *pace);
/* Makes a capture in memory of what arrives in the next @seconds, or until a stop signal. */
void capture_interval(struct live *live, double seconds, struct capture *capture);

/* Asks the threads that a writable scan has found to count @events, and waits for their answers. */
enum status change_events(struct live *live, const char *events, double timeout);

#endif
