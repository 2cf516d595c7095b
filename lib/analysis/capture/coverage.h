/* SPDX-License-Identifier: MIT */
/* What a survey has counted in one region, from the descriptions of the region's streams. */
#ifndef ANALYSIS_CAPTURE_COVERAGE_H
#define ANALYSIS_CAPTURE_COVERAGE_H

#include "analysis/capture/stream.h"
#include "common/support/buffer.h"

/* All zeros is no stream. The buffers are lists of the names of the survey's parts. */
struct coverage {
	unsigned int
		sets; /* The most that any stream's session needed; 0 if there was no survey. */
	struct buffer planned, counted, left_out;
};

/* The survey's turn, from 1, in which the stream was recorded; or 0. */
unsigned int survey_turn_of(const struct stream *stream);
/* The number of sets in its survey, or 0. */
unsigned int survey_sets_of(const struct stream *stream);
void coverage_add(struct coverage *coverage, const struct stream *stream, bool has_passes);
/* These list the parts that no pass counted: for want of a pass, and for want of a counter. */
void coverage_missed(const struct coverage *coverage, struct buffer *names);
void coverage_left_out(const struct coverage *coverage, struct buffer *names);
void coverage_free(struct coverage *coverage);

#endif
