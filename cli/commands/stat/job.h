/* SPDX-License-Identifier: MIT */
/* The state that the parts of stat share. */
#ifndef CLI_COMMANDS_STAT_JOB_H
#define CLI_COMMANDS_STAT_JOB_H

#include "analysis/count/counting.h"
#include "analysis/system/system.h"
#include "commands/stat/request.h"
#include "common/placement/search.h"

#include <stdio.h>

/* The means of counting one source. */
struct target {
	struct source *source;
	pid_t thread; /* 0 for the command that is yet to start, and -1 for a CPU */
	bool counts_software;

	/* The hardware events, with each one's index among the kind's events, and its counter. */
	struct event_list hardware;
	size_t *indexes;
	struct assignment *assignments;

	struct claimed_cpu *claimed; /* NULL if perf counts the hardware events */
	int *fds; /* for each of the kind's events, perf's descriptor or -1 */
	int stopwatch; /* a perf event that runs whenever the thread does, or -1 */
};

struct stat_job {
	const struct stat_request *request;
	FILE *out;
	struct counting counting;
	struct target *targets;
	size_t target_count;
	struct system system;
	struct uncore_counter *uncore;
	size_t uncore_count;
	bool used_module, used_perf; /* for hardware events */
	bool perf_checked;
	int round; /* of this execution of the command, or EVERY_ROUND */
};

#endif
