// SPDX-License-Identifier: MIT
#include "cli.h"

#include <time.h>

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_for(double seconds)
{
	time_t whole = (time_t)seconds;

	if (seconds > 0)
		nanosleep(&(struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) },
			  NULL);
}
