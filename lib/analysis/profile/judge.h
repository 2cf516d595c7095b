/* SPDX-License-Identifier: MIT */
/* What stands out in a profile, and what makes it doubtful. */
#ifndef ANALYSIS_PROFILE_JUDGE_H
#define ANALYSIS_PROFILE_JUDGE_H

#include "analysis/profile/tally.h"

/* An event with fewer samples than this supports no conclusion. */
enum { LEAST_SAMPLES = 100 };

/* Whether the samples of an event support a conclusion, and if not, why. */
enum evidence { EVIDENCE_ENOUGH, EVIDENCE_TOO_FEW_SAMPLES, EVIDENCE_LOST_IN_SKID };

enum evidence evidence_of(const struct profile *p, unsigned int column);
/* Returns the samples that must reach LEAST_SAMPLES: with a tail, those of the smaller set. */
uint64_t samples_in_evidence(const struct profile *p, unsigned int column);
/* Whether any event supports a conclusion. */
bool profile_is_conclusive(const struct profile *p);
/* Whether a sample's address may be some way past the instruction that caused it. */
bool can_skid(const struct sampled_event *event);

/* Whether the row's share of the event is well above its share of cycles. */
bool is_above_cycles(const struct profile *p, const struct tally *tally, size_t row,
		     unsigned int column);
/* Whether the row's share of the event in the tail is well above that in typical passes. */
bool is_above_typical(const struct profile *p, const struct tally *tally, size_t row,
		      unsigned int column);

/* How much of an event one row has in a pass. The figures are NaN if there is no tail. */
struct extra {
	double per_pass[SETS];
	double value, error; /* the tail's less the typical, and the standard error of that */
	bool significant; /* It is more than chance would give. */
};

struct extra extra_of(const struct profile *p, const struct tally *tally, size_t row,
		      unsigned int column);
/* The event whose extra ranks the rows: cycles, or else time, if it supports a conclusion. */
unsigned int ranking_column(const struct profile *p);

struct tail_leader {
	const struct function *function; /* NULL if no function's extra is significant */
	size_t row;
	unsigned int column;
	bool same_shape; /* No function has a clearly larger share of any event in the tail. */
};

/* Finds the function with the most extra of the ranking event, or failing that of another. */
struct tail_leader find_tail_leader(const struct profile *p);
/* Whether many of the tail's passes are there only because a sample disturbed them. */
bool sampling_made_the_tail(const struct profile *p);

#endif
