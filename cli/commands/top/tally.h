/* SPDX-License-Identifier: MIT */
/* What top keeps of an interval. The passes come in slices, and no slice is kept. */
#ifndef CLI_COMMANDS_TOP_TALLY_H
#define CLI_COMMANDS_TOP_TALLY_H

#include "analysis/query/view.h"
#include "commands/top/times.h"
#include "common/metrics/metric.h"

enum { IPC_INPUTS = 2 };

/* The whole pass, or a stage. */
struct row_tally {
	struct times times;
	double ipc_counts[IPC_INPUTS]; /* Over the passes that have both. */
};

/* The passes of a region that one group of the query has. Without a query, that is all of them. */
struct group_tally {
	struct group_key keys[MAX_GROUP_KEYS];
	uint64_t passes, disturbed;
	double made; /* The passes that the program made, recorded or not. */
	struct row_tally *rows;
};

struct region_tally {
	/* It describes the region and has its totals, but no pass can be read from it. */
	struct captured_region whole;
	struct metric ipc;
	struct event ipc_events[IPC_INPUTS];
	bool has_ipc, is_sampled;
	struct group_tally *groups; /* In order of their values. */
	size_t group_count;
};

/* It starts as zeros, but for the first two fields. */
struct tally {
	const struct query *query;
	bool lists_streams; /* Without this, a region's only member is its first stream. */
	struct region_tally **regions;
	size_t region_count, stream_count;
	void *region_tree, *stream_tree; /* For tsearch(). */
	struct capture losses; /* It has only .loss_unknown and .losses. */
};

/* Adds a slice, to which @view has applied the tally's query. */
void tally_add(struct tally *tally, const struct capture *slice, const struct capture_view *view);
/* The group as a region, to describe it with. The caller frees its title, and nothing else. */
struct captured_region region_of_group(const struct tally *tally, const struct region_tally *region,
				       const struct group_tally *group);
/* NaN if no pass has the counts. */
double row_ipc(const struct region_tally *region, const struct row_tally *row);
void tally_free(struct tally *tally);

#endif
