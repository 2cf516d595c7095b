/* SPDX-License-Identifier: MIT */
/* The contents of a packed chunk, to and from its columns. */
#ifndef ANALYSIS_CAPTURE_PACKING_H
#define ANALYSIS_CAPTURE_PACKING_H

#include "analysis/capture/columns.h"

struct chunk_contents {
	void *records;
	size_t count;
	/* Only a thinned chunk has the rest. */
	struct thinning_payload thinning;
	struct kept_record *kept; /* One for each record. */
	struct histogram_head *histograms;
	struct histogram_bucket *buckets;
};

static inline struct record *record_of(void *records, const struct record_layout *layout,
				       size_t index)
{
	return (struct record *)((char *)records + index * record_bytes(layout));
}

/* Leaves the records as differences, which are of no further use. */
void put_contents(struct column_writer *writer, const struct record_layout *layout,
		  const struct chunk_contents *contents);
/* The caller sets the counts, and has room for them. A counter keeps only its differences. */
void get_contents(struct column_reader *reader, const struct record_layout *layout,
		  const struct chunk_contents *contents);
/* The most that a frame with these counts can unpack to. */
size_t most_frame_bytes(const struct record_layout *layout, const struct chunk_contents *contents);

#endif
