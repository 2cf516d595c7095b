/* SPDX-License-Identifier: MIT */
/* Turns the user's events into the arguments of perf's -e, each as precise as the kernel allows. */
#ifndef CLI_COMMANDS_PROFILE_REQUEST_H
#define CLI_COMMANDS_PROFILE_REQUEST_H

#include "analysis/profile/perf_data.h"
#include "common/support/buffer.h"

#include <sys/types.h>

struct perf_events {
	char *arguments[MAX_SAMPLED];
	unsigned int count;
	bool has_pmu;
	unsigned int hardware_count; /* How many of them need a counter of the PMU. */
	unsigned int counters; /* How many programmable ones it has. */
	bool of_one_core_type; /* The program may also run on cores that they do not sample. */
};

/*
 * @list is NULL for the default, @pid is 0 for a command, and @cpu may be ANY_CPU. With no PMU the
 * software clock takes the place of hardware events. Exits if an event cannot be sampled.
 */
struct perf_events request_events(const char *list, pid_t pid, int cpu, struct buffer *notes);
void perf_events_free(struct perf_events *events);

#endif
