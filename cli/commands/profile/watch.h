/* SPDX-License-Identifier: MIT */
/* Finds out for how long perf's events had a counter, which a pinned event can take from them. */
#ifndef CLI_COMMANDS_PROFILE_WATCH_H
#define CLI_COMMANDS_PROFILE_WATCH_H

#include "commands/profile/request.h"

/* Copies of perf's own descriptors. It has none if they could not all be had. */
struct watch {
	int *fds;
	size_t count;
};

/* perf must have been given --running-time, and must have opened its events. */
struct watch watch_start(pid_t perf);
/*
 * Appends the events' coverage to the file @samples, which perf has finished, and frees @watch.
 * @passes is the capture of the same run.
 */
void watch_finish(struct watch *watch, const struct perf_events *events, const char *samples,
		  const char *passes);

#endif
