/* SPDX-License-Identifier: MIT */
/* Turns counting on and off during a run, after a delay or when another program says so. */
#ifndef CLI_COMMANDS_STAT_GATE_H
#define CLI_COMMANDS_STAT_GATE_H

#include "commands/stat/job.h"

struct gate {
	struct stat_job *job;
	int commands, replies; /* descriptors, or -1 */
	bool on;

	/* Since the last gate_take_time_on(). */
	bool was_on;
	double seconds_off, off_since;
};

/* Opens the channel of the request's --control, if it has one. Exits if it cannot. */
struct gate gate_open(struct stat_job *job);
/* For targets that have just been started. */
void gate_reset(struct gate *gate);
void gate_switch(struct gate *gate, bool on);
/* Carries out the commands that are waiting, and acknowledges each. */
void gate_obey(struct gate *gate);
/*
 * Of the @seconds since the last call, returns those for which counting was on. If it never was,
 * the counts that are added up next are marked as not counted.
 */
double gate_take_time_on(struct gate *gate, double seconds);

#endif
