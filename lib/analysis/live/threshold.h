/* SPDX-License-Identifier: MIT */
/* The threshold by which a recorder thins a ring, and how `rawpmu ctl` changes it. */
#ifndef ANALYSIS_LIVE_THRESHOLD_H
#define ANALYSIS_LIVE_THRESHOLD_H

#include "analysis/live/live.h"

/* For a ring that has just been attached. A request from before the recorder began is ignored. */
void start_thinning(const struct live *live, struct live_ring *ring);
/* Takes up any new request. */
void follow_threshold(struct live *live, struct live_ring *ring);

/* The ring must be writable. Returns whether a recorder is thinning it. */
bool request_threshold(const struct live_ring *ring, int64_t slower_than_ns);

#endif
