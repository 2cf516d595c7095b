/* SPDX-License-Identifier: MIT */
/* Decides when to read, when to rotate and when to report, from the start of a run to its end. */
#ifndef ANALYSIS_COUNT_SCHEDULE_H
#define ANALYSIS_COUNT_SCHEDULE_H

#include "common/support/base.h"

/* All times are in seconds. */
struct schedule_ops {
	double (*now)(void);
	/* Waits for at most @seconds, and returns whether the run is over. */
	bool (*wait)(void *context, double seconds);
	/* Brings every tally up to date. Returns the time until rotate() is due. */
	double (*read)(void *context);
	/* Calls meter_rotate() for every meter. Returns the time until that is due again. */
	double (*rotate)(void *context);
	/* Reports an interval, which ended @at so long after the start and has just been read. */
	void (*report)(void *context, double at, double length);
};

/*
 * Follows a run that began at @start, reporting each @interval unless that is 0. Returns how long
 * the run took, with the tallies up to date.
 */
double follow_run(const struct schedule_ops *ops, void *context, double start, double interval);

#endif
