/* SPDX-License-Identifier: MIT */
/* Replaces a capture's regions with those that a query asks for, so that every analysis sees them.
 */
#ifndef ANALYSIS_QUERY_VIEW_H
#define ANALYSIS_QUERY_VIEW_H

#include "analysis/query/groups.h"

struct capture_view {
	struct captured_region *recorded, *regions;
	size_t recorded_count, region_count;
	struct flow *flow;
	struct sieve **sieves;
	size_t sieve_count;
	/* The regions that are left out because they lack something that the query names. */
	struct buffer left_out, offered; /* The second lists the names that they do have. */
	const char *missing;
};

/*
 * Keeps only the regions that @region names, unless it is NULL. The result may have none. The
 * view must be closed even on failure, and before the capture or the query is.
 */
int view_open(struct capture_view *view, struct capture *capture, const struct query *query,
	      const char *region, struct rawpmu_error *error);
/* Gives the capture its own regions back. */
void view_close(struct capture_view *view, struct capture *capture);

#endif
