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

struct tail_difference {
	const struct function *function; /* NULL if no function is well above its typical share */
	const struct sampled_event *event;
	double tail_share, typical_share;
};

/* Finds the function and the event whose share in the tail is the furthest above the typical. */
struct tail_difference widest_tail_difference(const struct profile *p);
/* Whether many of the tail's passes are there only because a sample disturbed them. */
bool sampling_made_the_tail(const struct profile *p);

#endif
