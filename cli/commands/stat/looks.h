/* SPDX-License-Identifier: MIT */
/* Looks now and then at whether a program is asleep, or is running or waiting for a CPU. */
#ifndef CLI_COMMANDS_STAT_LOOKS_H
#define CLI_COMMANDS_STAT_LOOKS_H

#include "analysis/count/totals.h"

#include <sys/types.h>

/* All zeros takes no look. */
struct looks {
	pid_t pid;
	double start, latest, due; /* as seconds_now() gives them */
	unsigned long long start_ticks; /* Children that are older than this are not counted. */
	unsigned int count;
	struct readiness *readiness;
};

/* The looks are at @pid and at the descendants that it has from now on, and add to @readiness. */
struct looks looks_start(pid_t pid, struct readiness *readiness);
/* Takes a look if one is due. Returns @seconds, or the time until the next look if that is less. */
double look_if_due(struct looks *looks, double seconds);
void looks_finish(const struct looks *looks);

#endif
