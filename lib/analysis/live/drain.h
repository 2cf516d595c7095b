/* SPDX-License-Identifier: MIT */
/* Copies passes from live rings into a capture, and counts those that it misses. */
#ifndef ANALYSIS_LIVE_DRAIN_H
#define ANALYSIS_LIVE_DRAIN_H

#include "analysis/capture/writer.h"
#include "analysis/live/copy.h"

/* Saves the waiting passes. Returns how full the fullest ring was, from 0 to 1. */
double live_drain(struct live *live, struct capture_writer *writer);
/* Writes the passes that are waiting for their chunks to fill. live_drain() does so when it is due.
 */
void live_flush(struct live *live, struct capture_writer *writer);
/* Makes the next drain describe every stream again, as a new capture needs. */
void live_describe_again(struct live *live);

/* Saves the present moment on the TSC and in Unix time. live_drain() does so when one is due. */
void save_clock(struct capture_writer *writer);

#endif
