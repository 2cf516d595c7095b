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
	int go, failed; /* Pipes: one lets the child exec, and one brings back exec's errno. */
	bool ended;
	int status; /* As a shell would give it. */
	struct rusage usage;
};

/* The signal that asked this process to stop, or 0. */
extern volatile sig_atomic_t stop_signal;
/* Catches SIGINT, SIGTERM and SIGHUP from now on, and passes them on to a running child. */
void catch_stop_signals(void);

/* Forks a child that waits just before exec, pinned to @cpu unless that is negative. */
struct child child_prepare(char **argv, int cpu);
/* Lets the child exec. If that fails, says why and returns false; the status is 126 or 127. */
bool child_start(struct child *child);
/*
 * The two halves of child_start(), for a caller that has work to do during a slow exec. The second
 * does not block once child_exec_is_over(), which waits for at most @seconds.
 */
bool child_release(struct child *child);
bool child_finish_exec(struct child *child);
bool child_exec_is_over(const struct child *child, double seconds);
/* Ends a prepared child without running its program. */
void child_abandon(struct child *child);
/* Waits at most @seconds, or for ever if that is negative. Returns whether it has ended. */
bool child_wait(struct child *child, double seconds);
/* Waits at most @seconds for input on @fd, or for the end of @child unless its pid is 0. */
void wait_for_input(int fd, struct child *child, double seconds);
/* Starts a helper program. If it cannot be run, the pid is 0. */
struct child start_tool(const char *const *argv, const char *out, const char *errors);
/*
 * Runs a helper program to its end, with its output in these files or else ours, and returns its
 * status. It gets @seconds of CPU time, and two minutes more to wait for a slow disk.
 */
int run_tool(const char *const *argv, const char *out, const char *errors, double seconds);
/* Whether the process exists and is not a zombie. */
bool process_lives(pid_t pid);

#endif
