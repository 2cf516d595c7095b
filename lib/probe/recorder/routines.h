/* SPDX-License-Identifier: MIT */
/* The routines that the region probes jump to when their reads are not inline. */
#ifndef PROBE_RECORDER_ROUTINES_H
#define PROBE_RECORDER_ROUTINES_H

#include "probe/session/routines.h"

/* With lfence these read only the counters. With another fence each is the whole probe. */
struct pass_routines {
	const void *enter, *mark, *leave;
};

/* By fence, and by routine_size(). */
extern const struct pass_routines pass_routines[FENCES][ROUTINE_SIZES];
/* Starts an enter with lfence that needs more than the inline probe does before its first fence. */
extern const void *const pass_preparation;
/* Starts an enter of a region with values. It makes them unknown, and goes on to .open_pass. */
extern const void *const values_reset;

#endif
