/* SPDX-License-Identifier: MIT */
/*
 * What the searches for each pattern share. Every search counts a trait in the slow passes and in a
 * random sample of the others, so a trait of the whole workload is never taken for one of the tail.
 */
#ifndef ANALYSIS_PATTERNS_SEARCH_H
#define ANALYSIS_PATTERNS_SEARCH_H

#include "analysis/patterns/pattern.h"
#include "analysis/stats/evidence.h"
#include "analysis/stats/sample.h"

/* A sampled pass, and what has been found out about it. */
struct subject {
	const struct sampled_pass *pass;
	bool slow;
	bool covered; /* A pattern accounts for it, so later searches leave it out. */
	bool in_burst; /* It follows another slow pass closely. */
	bool echoes; /* It repeats an earlier slow pass's burst or tag, so it is no evidence. */
	bool fits; /* It fits the pattern that is being tried. */
	bool in_step; /* It fits the latest period. */
	/* The next are indexed by whether passes that are only near the tail count as slow. */
	bool slow_in_other_run[2];
	uint64_t since_slow[2], until_slow[2]; /* In passes, or UINT64_MAX. */
};

struct search {
	const struct pass_sample *sample;
	struct patterns *found;
	struct subject *subjects; /* The slow passes and the random ones, in the sample's order. */
	size_t count, slow_count;
	uint64_t burst_within; /* The reach of the bursts, or 0 if there are none. */
	bool short_of_memory;
};

/* Declares @subject, which visits those that count as evidence. */
#define for_each_witness(subject, search)                               \
	for (struct subject *subject = (search)->subjects;              \
	     subject < (search)->subjects + (search)->count; subject++) \
		if (!subject->covered && !subject->echoes)

#define for_each_subject(subject, search)                  \
	for (struct subject *subject = (search)->subjects; \
	     subject < (search)->subjects + (search)->count; subject++)

static inline bool same_thread(const struct sampled_pass *a, const struct sampled_pass *b)
{
	return a->stream->thread == b->stream->thread;
}

static inline void add_evidence(struct evidence *evidence, bool slow, bool has_trait)
{
	*(slow ? &evidence->slow : &evidence->others) += 1;
	*(slow ? &evidence->slow_with : &evidence->others_with) += has_trait;
}

/* Zeroed memory that the caller frees. On failure it is NULL, and the whole search fails. */
void *search_allocate(struct search *search, size_t count, size_t size);
/* Counts .fits over the witnesses. */
struct evidence count_fits(const struct search *search);
/*
 * The strength of the evidence for a trait that was the best of @trials, or 0 if it could be chance
 * or is too slight to matter.
 */
double conviction(const struct evidence *evidence, double trials);
/* The same for a trait that needs only @least_odds. */
double conviction_at(const struct evidence *evidence, double trials, double least_odds);
/* Sets the pattern's shares, from the passes that have .fits and are not covered. */
void measure_fits(const struct search *search, struct pattern *pattern);
/* Adds the pattern to those found, unless its share is slight. */
void report_pattern(struct search *search, const struct pattern *pattern);
/* Does both. */
void report_fits(struct search *search, struct pattern *pattern);
/* Makes the slow passes in the burst of one that fits fit too. */
void include_followers(struct search *search, struct pattern *pattern);
/* Hides the passes that have .fits from later searches. */
void cover_fits(struct search *search);

#endif
