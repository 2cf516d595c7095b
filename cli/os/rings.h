/* SPDX-License-Identifier: MIT */
/* What the commands that read running programs share. */
#ifndef CLI_RINGS_H
#define CLI_RINGS_H

#include "analysis/live/live.h"
#include "os/cli.h"

/*
 * live_scan(), which also reports problems and moves this process off the CPUs that are measured.
 */
unsigned int scan_rings(struct live *live);
void report_problem(struct live *live);
void stay_off_cpu(int cpu);
/* A child that is started later inherits the higher limit. */
void allow_many_files(void);
/* Exits, saying why, unless a scan finds a ring. */
void require_rings(struct live *live);

/* Drains often when the rings fill fast, and seldom when they do not. */
struct pace {
	double pause, scanned_at;
};

/* Returns how long to wait before the next call. */
double keep_up(struct live *live, struct capture_writer *writer, struct pace *pace);
/* What arrives in the next @seconds, as a capture in memory. It ends early at a stop signal. */
void capture_interval(struct live *live, double seconds, struct capture *capture);

/* ctl.c: changes the events of the rings that a writable scan has found */
enum status change_events(struct live *live, const char *events, double timeout);

#endif
