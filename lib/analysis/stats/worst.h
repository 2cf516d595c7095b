/* SPDX-License-Identifier: MIT */
/* Keeps the slowest of the passes that it is shown. */
#ifndef ANALYSIS_STATS_WORST_H
#define ANALYSIS_STATS_WORST_H

#include "analysis/capture/passes.h"

struct kept_pass {
	const struct stream *stream;
	uint64_t sequence, tag;
	int64_t unix_ns;
	unsigned int flags;
	int64_t *attached; /* It follows the values. */
	int64_t values[];
};

struct worst {
	struct kept_pass **passes;
	size_t count, room, value_count, attached_count;
	int64_t above_ns; /* Of a thinned region, faster passes may be missing. */
};

/* Makes room for so many passes. False if memory ran out; free it either way. */
bool worst_init(struct worst *worst, const struct captured_region *region, size_t room);
/* A pass_visitor. */
void worst_visit(const struct pass *pass, void *worst);
/* Puts the slowest pass first. No more can be added after this. */
void worst_sort(struct worst *worst);
void worst_free(struct worst *worst);

#endif
