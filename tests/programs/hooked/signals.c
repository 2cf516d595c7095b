// SPDX-License-Identifier: MIT
/* Calls that signals interrupt, with more calls in the handlers. */
#include "modes.h"

#include <signal.h>
#include <time.h>

static volatile long handled, calls;
static long wanted;
static timer_t timer;

/* The delay varies, so that the signals land all over the hook. */
static void arm(void)
{
	struct itimerspec soon = { .it_value.tv_nsec = 8000 + handled * 37 % 8000 };

	require(!timer_settime(timer, 0, &soon, NULL));
}

static void work_and_arm(int signal)
{
	call_work(1);
	if (++handled < wanted)
		arm();
}

MODE(signal_storm)
{
	wanted = number;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = work_and_arm }, NULL);
	require(!timer_create(CLOCK_MONOTONIC, NULL, &timer));
	arm();
	for (; handled < wanted; calls++)
		call_work(1);
	tell("calls", calls + handled);
}

static void work_once(int signal)
{
	call_work(1);
}

HOOKED long interrupted(long value)
{
	raise(SIGUSR1);
	return value + 1;
}

MODE(signal_inside)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = work_once }, NULL);
	for (long i = 0; i < number; i++)
		require(interrupted(i) == i + 1);
}

MODE(signal_mask)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	raise(SIGUSR2);
	call_work(number);
	sigprocmask(SIG_SETMASK, NULL, &mask);
	for (int i = 1; i < NSIG; i++) {
		struct sigaction action = { 0 };

		sigaction(i, NULL, &action);
		printf("%d %d %d\n", i, sigismember(&mask, i), action.sa_handler == SIG_DFL);
	}
}
