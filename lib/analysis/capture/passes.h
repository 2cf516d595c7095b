/* SPDX-License-Identifier: MIT */
/* Reads a region's passes from a capture, one at a time. */
#ifndef ANALYSIS_CAPTURE_PASSES_H
#define ANALYSIS_CAPTURE_PASSES_H

#include "analysis/capture/capture.h"

enum { ANY_RUN = -1 };

/*
 * A message of a flow reads as a pass too. It has its last pass's stream, record, sequence and
 * position, and its first pass's start and idle time.
 */
struct pass {
	const struct stream *stream;
	const struct record *record;
	uint64_t sequence, tag, start_tsc, end_tsc;
	uint64_t position; /* How many passes of the region its thread recorded before it. */
	int64_t idle_ticks; /* The time since its thread's last pass ended, or RAWPMU_NO_COUNT. */
	unsigned int flags;
	/* How many passes it stands for. That is 1 unless its region is thinned; 0 is context. */
	uint32_t weight;
	bool is_tallied; /* It is a sample of passes that the selection's .tallies get as well. */
	uint32_t index; /* In a flow: its place among the passes of its region. */
	const struct pass *const *hops; /* Only a message has these: its passes, and then NULL. */
	int64_t attached[MAX_ATTACHED]; /* As in .attached_names. RAWPMU_NO_COUNT is unknown. */
	/* At row * columns + column: a value less the probes' own cost, or RAWPMU_NO_COUNT. */
	int64_t values[MAX_ROWS * MAX_COLUMNS];
};

/* @pass is valid only during the call. */
typedef void pass_visitor(const struct pass *pass, void *data);

/* So many passes had about this value, at this index of their values. */
struct tallied_value {
	const struct stream *stream;
	size_t index;
	int64_t value;
	uint64_t times;
};

/*
 * Takes the histograms of a thinned region, which are better than its sample. They serve only where
 * the selection takes all of a chunk's passes, or all the clean ones.
 */
struct tally_visitor {
	void (*value)(const struct tallied_value *tallied, void *data);
	/* If this is set, it then gets their exact sums, as one pass whose weight is their number.
	 */
	pass_visitor *totals;
};

/* Which passes to read. */
struct selection {
	const struct capture *capture;
	const struct captured_region *region;
	int run; /* One run, or ANY_RUN. */
	bool clean; /* Leaves out the passes that have any flag. */
	int64_t least_ns; /* Leaves out faster passes. RAWPMU_NO_COUNT leaves out none. */
	bool with_context; /* Includes the passes whose weight is 0. */
	uint64_t skipped; /* Leaves out this many passes at the start of each thread. */
	/* If this is set, it may turn a pass down early, by its time, stream and position. */
	bool (*screen)(const struct pass *pass, int64_t ns, void *data);
	const struct tally_visitor *tallies; /* It may be NULL. */
	bool only_time; /* Of a pass's values, only the first is needed. */
	unsigned int threads; /* How many threads may read at once. */
	/* If this is set, it supplies the selected passes, each of weight 1, in place of the file.
	 */
	int (*source)(const struct selection *selection, pass_visitor *visit, void *data);
};

static inline struct selection select_all(const struct capture *capture,
					  const struct captured_region *region)
{
	return (struct selection){ capture, region, ANY_RUN, .least_ns = RAWPMU_NO_COUNT,
				   .threads = 1 };
}

/* Visits the selected passes in the file's order. Each call reads the file again. */
int each_pass(const struct selection *selection, pass_visitor *visit, void *data,
	      struct rawpmu_error *error);
/* How many of the selection's threads the file is large enough to keep busy; at least 1. */
unsigned int useful_threads(const struct selection *selection);
/* Visits the passes in no order. @data is an array, with @data_size bytes for each thread. */
int each_pass_at_once(const struct selection *selection, unsigned int threads, pass_visitor *visit,
		      void *data, size_t data_size, struct rawpmu_error *error);
/* When the pass began. */
int64_t pass_unix_ns(const struct pass *pass);
/* When the program said that the pass's message arrived, or RAWPMU_NO_COUNT. */
int64_t pass_arrival(const struct pass *pass);

/* Fills in the last of a pass's .attached from its tag. */
static inline void attach_fields(const struct captured_region *region, struct pass *pass)
{
	int64_t *to = pass->attached + region->attached_count - region->field_count;

	for (unsigned int i = 0; i < region->field_count; i++)
		to[i] = (int64_t)(pass->tag >> region->fields[i].low_bit &
				  (BIT(region->fields[i].bits) - 1));
}

#endif
