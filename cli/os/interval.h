/* SPDX-License-Identifier: MIT */
/* Reads the passes that running programs make in an interval of time, a slice at a time. */
#ifndef CLI_OS_INTERVAL_H
#define CLI_OS_INTERVAL_H

#include "analysis/live/live.h"

struct slice_end {
	double time; /* The passes up to this moment have been read. */
	bool is_last; /* The time is up, or a stop signal came before the last drain. */
};

/*
 * Makes a capture in memory of what arrives until seconds_now() is @due. It ends sooner at a stop
 * signal, or when it has grown to some megabytes.
 */
struct slice_end capture_slice(struct live *live, double due, struct capture *capture);

#endif
