/* SPDX-License-Identifier: MIT */
/* Reads the passes that running programs make in an interval of time. */
#ifndef CLI_OS_INTERVAL_H
#define CLI_OS_INTERVAL_H

#include "analysis/live/live.h"

/* Makes a capture in memory of what arrives in the next @seconds, or until a stop signal. */
void capture_interval(struct live *live, double seconds, struct capture *capture);

#endif
