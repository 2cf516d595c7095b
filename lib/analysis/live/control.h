/* SPDX-License-Identifier: MIT */
/* Changing what running programs record. The rings must come from a writable scan. */
#ifndef ANALYSIS_LIVE_CONTROL_H
#define ANALYSIS_LIVE_CONTROL_H

#include "analysis/live/live.h"

enum { KEEP = -1 }; /* In place of a setting: leave it as it is. */

typedef bool ring_filter(const struct live_ring *ring);

bool ring_is_running(const struct live_ring *ring);
/* Switches and samples @region, or all regions if it is NULL. False if there is no such region. */
bool live_steer(const struct live *live, const char *region, int on, int64_t one_in);
/* Asks every running thread to count @events. A thread answers before its next recorded pass. */
int live_request_events(struct live *live, const char *events, struct rawpmu_error *error);
/* The same, but only through the running rings that are @wanted. */
int live_request_events_of(struct live *live, ring_filter *wanted, const char *events,
			   struct rawpmu_error *error);
/* Whether the request went to ring @index, and to no earlier ring of the same thread. */
bool live_is_first_asked(const struct live *live, size_t index);
/* False until thread @tid has answered. The answer's code is 0 if it has changed its events. */
bool live_read_answer(const struct live *live, uint64_t tid, struct rawpmu_error *answer);

#endif
