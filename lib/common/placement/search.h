/* SPDX-License-Identifier: MIT */
/*
 * Decides which counter counts which event. A round is one set of events that fits the counters,
 * and events that do not fit in one are spread over several.
 */
#ifndef COMMON_PLACEMENT_SEARCH_H
#define COMMON_PLACEMENT_SEARCH_H

#include "common/events/event.h"
#include "common/placement/counters.h"

/* The config of AMD's merge event, for the odd counter beside a paired event. */
#define AMD_MERGE_CONFIG 0xf000000ffULL

/* Where and how one event is counted. */
struct assignment {
	unsigned int round;
	unsigned int index; /* among the fixed counters if .fixed, or else the programmable ones */
	bool fixed;
	uint32_t extra_msr; /* 0 if the event needs none */
	uint64_t config; /* perf's raw config, which can depend on the counter and the MSR */
};

/*
 * Places @events in the fewest rounds and returns that number, or 0 if @max_rounds are too few or
 * memory ran out. @assignments receives one entry for each event, and may be NULL.
 */
unsigned int place_events(const struct event *events, size_t count, const struct counter_set *set,
			  unsigned int max_rounds, struct assignment *assignments);

#endif
