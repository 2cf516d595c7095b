/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_SWITCH_AWAY_H
#define SUPPORT_SWITCH_AWAY_H

#include <sys/resource.h>
#include <unistd.h>

/* Sleeps until the thread has left its CPU. One that is held up past the timer never lets it go. */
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
