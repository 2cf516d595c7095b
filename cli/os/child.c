// SPDX-License-Identifier: MIT
#include "os/child.h"
#include "common/format/ring.h"
#include "common/support/file.h"
#include "os/clock.h"
#include "os/cpu_mask.h"
#include "os/huge_pages.h"
#include "os/messages.h"
#include "os/visit.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TOOL_GRACE_SECONDS = 120 };

volatile sig_atomic_t stop_signal;
static volatile sig_atomic_t running_child;

/* A signal from the terminal has reached the child already, so only others are passed on. */
static void on_stop(int signal, siginfo_t *info, void *context)
{
	(void)context;
	stop_signal = signal;
	if (running_child && info->si_code != SI_KERNEL)
		kill(running_child, signal);
}

static void do_nothing(int signal)
{
	(void)signal;
}

/* These are handlers and not SIG_IGN, so that the child starts with the default actions. */
void catch_stop_signals(void)
{
	struct sigaction stop = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART },
			 before;

	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	if (!sigaction(SIGHUP, NULL, &before) && before.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &stop, NULL);
	signal(SIGXFSZ, do_nothing);
}

static void __attribute__((noreturn)) exec_when_told(char **argv, int go, int failed)
{
	char byte;
	int code;

	restore_huge_pages();
	if (read(go, &byte, 1) != 1)
		_exit(CANNOT_RUN);
	execvp(argv[0], argv);
	code = errno;
	_exit(write(failed, &code, sizeof(code)) > 0 && code == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

struct child child_prepare(char **argv, int cpu)
{
	struct child child;
	int go[2], failed[2];
	pid_t pid;

	signal(SIGCHLD, do_nothing);
	if (cpu >= 0)
		refuse_starved_cpu(cpu);
	fflush(NULL);
	pid = pipe2(go, O_CLOEXEC) || pipe2(failed, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		die(STATUS_UNMEASURED, "cannot start %s: %s", argv[0], errno_text(errno));
	if (!pid) {
		close(go[1]);
		exec_when_told(argv, go[0], failed[1]);
	}
	close(go[0]);
	close(failed[1]);
	child = (struct child){ .pid = pid, .name = argv[0], .go = go[1], .failed = failed[0] };
	if (cpu >= 0 && !move_task_to_cpu(pid, cpu)) {
		child_abandon(&child);
		die(STATUS_USAGE, CANNOT_RUN_ON_CPU, cpu);
	}
	return child;
}

void child_abandon(struct child *child)
{
	close(child->go);
	close(child->failed);
	child_wait(child, -1);
}

static bool give_up(struct child *child, int code)
{
	warn("cannot run %s: %s", child->name, errno_text(code));
	child_abandon(child);
	return false;
}

bool child_release(struct child *child)
{
	running_child = child->pid;
	return write(child->go, "", 1) == 1 || give_up(child, errno);
}

bool child_exec_is_over(const struct child *child, double seconds)
{
	struct pollfd failed = { .fd = child->failed, .events = POLLIN };
	struct timespec patience = timespec_of(seconds);

	return ppoll(&failed, 1, &patience, NULL) > 0;
}

bool child_finish_exec(struct child *child)
{
	int code = 0;

	if (read(child->failed, &code, sizeof(code)) < 0)
		code = errno;
	if (code)
		return give_up(child, code);
	close(child->go);
	close(child->failed);
	return true;
}

bool child_start(struct child *child)
{
	return child_release(child) && child_finish_exec(child);
}

bool child_wait(struct child *child, double seconds)
{
	struct timespec patience = timespec_of(seconds);
	sigset_t only_child, before;
	int status;

	sigemptyset(&only_child);
	sigaddset(&only_child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &only_child, &before);
	for (int check = 0; check < 2 && !child->ended; check++) {
		child->ended = wait4(child->pid, &status, seconds < 0 ? 0 : WNOHANG,
				     &child->usage) == child->pid;
		if (child->ended) {
			child->status = WIFEXITED(status) ? WEXITSTATUS(status) :
							    SIGNALLED + WTERMSIG(status);
			running_child = 0;
		} else if (!check && seconds > 0) {
			sigtimedwait(&only_child, NULL, &patience);
		}
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return child->ended;
}

void wait_for_input(int fd, struct child *child, double seconds)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };
	struct timespec patience = timespec_of(seconds);
	sigset_t only_child, before, during;

	sigemptyset(&only_child);
	sigaddset(&only_child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &only_child, &before);
	during = before;
	sigdelset(&during, SIGCHLD);
	if (!child->pid || !child_wait(child, 0))
		ppoll(&input, 1, &patience, &during);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

struct child start_tool(const char *const *argv, const char *out, const char *errors)
{
	posix_spawn_file_actions_t actions;
	struct child child = { 0 };
	int code;

	signal(SIGCHLD, do_nothing);
	posix_spawn_file_actions_init(&actions);
	if (out)
		posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out,
						 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (errors)
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors,
						 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	code = posix_spawnp(&child.pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (code)
		child = (struct child){ .ended = true,
					.status = code == ENOENT ? NOT_FOUND : CANNOT_RUN };
	return child;
}

static double cpu_seconds(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_seconds(clock);
}

int run_tool(const char *const *argv, const char *out, const char *errors, double seconds)
{
	double deadline = seconds_now() + seconds + TOOL_GRACE_SECONDS;
	struct child child = start_tool(argv, out, errors);

	while (!child_wait(&child, 0.1))
		if (cpu_seconds(child.pid) > seconds || seconds_now() > deadline)
			kill(child.pid, SIGKILL);
	return child.status;
}

bool process_lives(pid_t pid)
{
	char line[512], threads[64];
	const char *state;

	if (!read_setting(line, sizeof(line), "/proc/%d/stat", pid) ||
	    !(state = strrchr(line, ')')))
		return process_exists(pid);
	/* A process whose first thread has exited is a zombie too, but has other threads. */
	return !strchr("ZX", state[2]) || (sscanf(state + 4,
						  "%*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
						  "%*s %*s %*s %*s %63s",
						  threads) == 1 &&
					   strcmp(threads, "1") != 0);
}
