/* SPDX-License-Identifier: MIT */
/* Running the user's command, and being told to stop. */
#ifndef CLI_OS_CHILD_H
#define CLI_OS_CHILD_H

#include "common/support/base.h"

#include <signal.h>
#include <sys/resource.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127, SIGNALLED = 128 };

struct child {
	pid_t pid;
	const char *name;
	int go, failed; /* pipes */
	bool ended;
	int status; /* as a shell would give it */
	struct rusage usage;
};

/*
 * The signal that asked us to stop, or 0. One that was sent to us alone is passed on to the child.
 */
extern volatile sig_atomic_t stop_signal;
void catch_stop_signals(void);

/* It waits just before exec, pinned to @cpu unless that is negative. */
struct child child_prepare(char **argv, int cpu);
/* False, after saying why, if it could not be run. The status is then 126 or 127. */
bool child_start(struct child *child);
void child_abandon(struct child *child);
/* Waits at most @seconds, or for ever if that is negative. Returns whether it has ended. */
bool child_wait(struct child *child, double seconds);
/* Starts a helper program. If it cannot be run, the pid is 0. */
struct child start_tool(const char *const *argv, const char *out, const char *errors);
/*
 * Runs a helper program to its end, with its output in these files or else ours, and returns its
 * status. It gets @seconds of CPU time, and two minutes more to wait for a slow disk.
 */
int run_tool(const char *const *argv, const char *out, const char *errors, double seconds);
/* A zombie does not count. */
bool process_lives(pid_t pid);

#endif
