/* SPDX-License-Identifier: MIT */
/* Forces a context switch, for the checks that need one to have happened. */
#ifndef COMMON_SUPPORT_SWITCH_AWAY_H
#define COMMON_SUPPORT_SWITCH_AWAY_H

#include <sys/resource.h>
#include <unistd.h>

/*
 * Sleeps until the thread has given up its CPU. One sleep is not enough: if the timer expires
 * before the thread blocks, the thread carries on without a switch.
 */
static inline void switch_away(void)
{
	struct rusage before = { 0 }, after = { 0 };

	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(1000);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

#endif
