/* SPDX-License-Identifier: MIT */
/* Runs `perf record` on a program, and saves the passes of the program's regions meanwhile. */
#ifndef CLI_COMMANDS_PROFILE_RUN_H
#define CLI_COMMANDS_PROFILE_RUN_H

#include "commands/profile/request.h"
#include "hooking/hooking.h"

/* The passes are kept beside the samples, in a file with this added to its name. */
#define CAPTURE_SUFFIX ".rawpmu"

#define INSTALL_PERF "install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf (RHEL)"

struct sampling {
	const char *path; /* of the samples */
	uint64_t frequency, period; /* The frequency applies if the period is 0. */
	const char *unwinding; /* as perf's --call-graph takes it; NULL for no stacks */

	/* A command to start, pinned to the CPU unless that is ANY_CPU. */
	char **command;
	int cpu;
	struct hooking *hooking; /* NULL without --function */

	/* Or else a running process, until it ends, the command ends, or any duration is over. */
	pid_t pid;
	double duration;
	bool needs_passes;
};

/*
 * Returns the command's status, or 0 if there is none. If the command could not be run,
 * *@recorded is false and an earlier profile is left as it was.
 */
int run_perf(const struct sampling *sampling, const struct perf_events *events,
	     struct buffer *notes, bool *recorded);

#endif
