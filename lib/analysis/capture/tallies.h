/* SPDX-License-Identifier: MIT */
/* Reads the histograms of a thinned chunk. */
#ifndef ANALYSIS_CAPTURE_TALLIES_H
#define ANALYSIS_CAPTURE_TALLIES_H

#include "analysis/capture/packing.h"
#include "analysis/capture/passes.h"

/* Whether they fit the stream and their buckets. visit_histograms() relies on that. */
bool histograms_are_sound(const struct stream *stream, const struct chunk_contents *contents);
/* Hands them to the selection's .tallies. @totals is room to work in. */
void visit_histograms(const struct selection *selection, const struct stream *stream,
		      const struct chunk_contents *contents, struct pass *totals, void *data);

#endif
