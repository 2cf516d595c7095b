/* SPDX-License-Identifier: MIT */
/* Counts each value of one stream's passes, for a thinned chunk. */
#ifndef ANALYSIS_CAPTURE_HISTOGRAMS_H
#define ANALYSIS_CAPTURE_HISTOGRAMS_H

#include "analysis/capture/packing.h"
#include "analysis/capture/passes.h"

/* The caller sets the shape of the passes' table, and the rest starts as zeros. */
struct histograms {
	unsigned int rows, columns;
	struct value_counts *by_flags[BIT(FLAG_COUNT)]; /* Each is indexed like a pass's values. */
	size_t buckets_used;
};

/* Both return false if memory ran out. */
bool histograms_add(struct histograms *histograms, const struct pass *pass);
/* Empties them into two arrays of @contents, which the caller frees. */
bool histograms_take(struct histograms *histograms, struct chunk_contents *contents);
void histograms_free(struct histograms *histograms);

#endif
