/* SPDX-License-Identifier: MIT */
/* Clocks and sleeping, in seconds. */
#ifndef CLI_OS_CLOCK_H
#define CLI_OS_CLOCK_H

#include <time.h>

double clock_seconds(clockid_t clock);
/* Reads the monotonic clock. */
double seconds_now(void);
struct timespec timespec_of(double seconds);
/* A signal cuts the sleep short. */
void sleep_for(double seconds);

#endif
