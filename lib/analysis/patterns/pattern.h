/* SPDX-License-Identifier: MIT */
/* Which passes are slow, and when. Patterns need only times, tags and values. */
#ifndef ANALYSIS_PATTERNS_PATTERN_H
#define ANALYSIS_PATTERNS_PATTERN_H

#include "analysis/stats/percentile.h"

enum pattern_kind {
	PATTERN_VALUE,
	PATTERN_WARM_UP,
	PATTERN_AFTER_IDLE,
	PATTERN_PERIODIC,
	PATTERN_DRIFT,
	PATTERN_BURST,
	PATTERN_SAME_TAG,
};

struct pattern {
	enum pattern_kind kind;
	double share; /* The share of the slow passes that fit it. */
	double others; /* The share of the other passes that fit it too. */
	bool with_followers; /* .share includes slow passes just after one that fits. */
	percentile_t other_tail; /* If it shows only in another tail, where that starts; else 0. */
	union {
		struct {
			unsigned int low_bit, bits;
			uint64_t equals;
			const char *
				name; /* Of an attached value, or NULL for those bits of the tag. */
			int64_t least, most; /* Its range, in which RAWPMU_NO_COUNT is unknown. */
		} value;
		struct {
			uint64_t
				passes; /* The slow ones are among the first so many of a thread. */
			uint64_t settled; /* From here on, times are ordinary. */
			bool mild; /* It is long, and no slower than a busy sibling thread makes it.
				    */
		} warm_up;
		struct {
			double least_ns, typical_ns;
		} idle;
		struct {
			double length; /* In nanoseconds, or in passes. */
			bool in_passes;
			unsigned int
				tick_hz; /* The rate of the timer tick that it matches, or 0. */
			bool interrupted; /* Flags confirm that interrupts did it. */
		} period;
		struct {
			bool late; /* The slow passes come late in the run, and not early. */
			bool of_all; /* The typical pass is slower there too. */
			double part; /* They are in this much of the run, at that end. */
			double first_ns,
				last_ns; /* The medians of the first and the last passes. */
		} drift;
		struct {
			uint64_t within; /* In passes, from a neighbour that is slow too. */
			bool nearly; /* The neighbour need only be near the tail. */
		} burst;
		struct {
			uint64_t example;
			bool nearly; /* In the other run, the pass need only be near the tail. */
		} same_tag;
	};
};

enum { MOST_PATTERNS = 12 };

/* The largest share comes first. */
struct patterns {
	struct pattern list[MOST_PATTERNS];
	size_t count;
};

/* The first pattern of that kind, or NULL. */
const struct pattern *pattern_of(const struct patterns *patterns, enum pattern_kind kind);
/* Puts @pattern in its place. */
void add_pattern(struct patterns *patterns, const struct pattern *pattern);
void remove_pattern(struct patterns *patterns, enum pattern_kind kind);
/* Adds what is new among the patterns that were @found in a wider or a narrower tail. */
void merge_other_tail(struct patterns *patterns, const struct patterns *found,
		      percentile_t percentile, bool wider);
/* The pattern's key in JSON. */
const char *pattern_name(enum pattern_kind kind);

#endif
