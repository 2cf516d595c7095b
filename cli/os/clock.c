// SPDX-License-Identifier: MIT
#include "os/clock.h"

double clock_seconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double seconds_now(void)
{
	return clock_seconds(CLOCK_MONOTONIC);
}

struct timespec timespec_of(double seconds)
{
	time_t whole = (time_t)seconds;

	return (struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) };
}

void sleep_for(double seconds)
{
	struct timespec length = timespec_of(seconds);

	if (seconds > 0)
		nanosleep(&length, NULL);
}
