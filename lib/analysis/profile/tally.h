/* SPDX-License-Identifier: MIT */
/* A profile: the samples added up by function, by line and by stack. */
#ifndef ANALYSIS_PROFILE_TALLY_H
#define ANALYSIS_PROFILE_TALLY_H

#include "analysis/profile/join.h"
#include "analysis/profile/places.h"
#include "analysis/profile/unwound.h"

/* A stack is cut after this many callers. */
enum { MAX_CALLERS = 1024 };
enum { ROOT_FRAME = 0 };

struct amount {
	double weight; /* the sum of the samples' periods */
	uint64_t samples;
	/* One pass's samples are not independent, so the error comes from each pass's weight. */
	double squares; /* the sum of those weights' squares */
	double latest_weight;
	uint32_t latest_pass;
};

/* An amount for each row, each event's column and each set. */
struct tally {
	struct amount *amounts;
	size_t rows;
};

struct profile {
	const struct perf_data *data;
	const struct join *join;

	struct places places;
	struct tally by_function, by_line; /* Their rows are the places' functions and lines. */
	struct tally
		by_own_line; /* The same lines, with library code under the line that used it. */
	/*
	 * A frame is a function reached through one chain of callers. Its amounts include its
	 * callees', and its number is higher than its caller's.
	 */
	struct numbering frames;
	struct tally by_frame;
	uint64_t all_samples[MAX_SHOWN_EVENTS]; /* for each event, in a pass or not */
	uint64_t skidded[MAX_SHOWN_EVENTS]; /* Those of them that landed in a mode that was not
					       counted. */
	uint64_t unwanted[MAX_SHOWN_EVENTS]; /* Others, left out since their mode was not asked for.
					      */
	uint64_t moved_samples; /* Those whose own line is not their line. */
	uint64_t not_unwound; /* Samples whose stacks needed unwinding, and got no caller by it. */
};

/* @data and @join must outlive the profile. Free the profile even on failure. @unwound may be
 * empty. */
int tally_samples(struct profile *p, const struct perf_data *data, const struct join *join,
		  struct unwound *unwound, struct rawpmu_error *error);
void profile_free(struct profile *p);

static inline size_t frame_caller(const struct profile *p, size_t frame)
{
	return p->frames.pairs[frame].key;
}

static inline const struct function *frame_function(const struct profile *p, size_t frame)
{
	return &p->places.functions[p->frames.pairs[frame].value];
}

static inline struct amount *amount_at(const struct profile *p, const struct tally *tally,
				       size_t row, unsigned int column, enum set set)
{
	return &tally->amounts[(row * p->data->column_count + column) * SETS + set];
}

/* Returns the amount of all an event's samples in a set. */
static inline const struct amount *total_of(const struct profile *p, unsigned int column,
					    enum set set)
{
	return amount_at(p, &p->by_frame, ROOT_FRAME, column, set);
}

/* Returns a row's part of the total weight, or NaN if the event has no samples in the set. */
static inline double share_of(const struct profile *p, const struct tally *tally, size_t row,
			      unsigned int column, enum set set)
{
	return amount_at(p, tally, row, column, set)->weight / total_of(p, column, set)->weight;
}

/* Returns a row's largest share of any event in a set, or 0 if it has none. */
double largest_share(const struct profile *p, const struct tally *tally, size_t row, enum set set);

#endif
