/* SPDX-License-Identifier: MIT */
/*
 * A flow follows messages through several regions, its hops. A message is a pass of the last hop,
 * with the pass of each earlier hop that led to it. The messages read as the passes of one region.
 */
#ifndef ANALYSIS_FLOW_FLOW_H
#define ANALYSIS_FLOW_FLOW_H

#include "analysis/capture/decoder.h"
#include "analysis/flow/agreement.h"
#include "analysis/flow/join.h"

enum { MAX_HOPS = 8 };

struct hop {
	const struct captured_region *region;
	uint32_t *earlier; /* For each pass, the index of the one before it, or NO_INDEX. */
	struct link_counts link; /* With the hop before. */
	/* Its places among the flow's rows, columns and values. Its own stages follow its row. */
	unsigned int row, wait_row; /* A first hop with no arrivals has 0 for the second. */
	unsigned int columns[MAX_COLUMNS], first_value;
};

/* Of the first hop's passes. */
struct arrivals {
	uint64_t usable, unusable; /* The second were far from their pass, so from another clock. */
	uint64_t after_start;
	double error_ns; /* Of turning the TSC into Unix time. */
};

struct flow {
	const struct capture *capture;
	struct hop hops[MAX_HOPS];
	struct records records[MAX_HOPS];
	unsigned int hop_count;
	double ns_per_tick;
	struct arrivals arrivals;
	struct agreement agreement;

	struct captured_region region; /* All the messages. */
	struct stream model; /* That region's .first, which has the flow's name. */
	uint64_t counted[MAX_ROWS];
	char *value_names[REGION_MAX_VALUES];
};

/*
 * Joins the recorded regions that @names lists, with commas. A flow may have no message. It must
 * be closed even on failure, and may then be NULL.
 */
int flow_open(const struct capture *capture, const char *names, struct flow **flow,
	      struct rawpmu_error *error);
void flow_close(struct flow *flow);

/* The passes that have no earlier pass, or none that is sure. */
uint64_t flow_unjoined(const struct flow *flow);
/* Returns the error of the first record that could not be read, or 0. */
int flow_failure(const struct flow *flow, struct rawpmu_error *error);

static inline int64_t flow_ns(const struct flow *flow, int64_t ticks)
{
	double ns = (double)ticks * flow->ns_per_tick;

	return (int64_t)(ns + __builtin_copysign(0.5, ns));
}

#endif
