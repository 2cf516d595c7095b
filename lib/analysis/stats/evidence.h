/* SPDX-License-Identifier: MIT */
/* Whether the slow passes have some trait more often than the others do. */
#ifndef ANALYSIS_STATS_EVIDENCE_H
#define ANALYSIS_STATS_EVIDENCE_H

#include "common/support/base.h"

/* How many passes of each side were looked at, and how many of those have the trait. */
struct evidence {
	double slow, slow_with, others, others_with;
};

/*
 * The log of the likelihood ratio, as in a G-test, or 0 if the trait is rarer in the slow passes.
 * Chance gives a value this large with a probability of at most about exp(-value).
 */
double evidence_strength(const struct evidence *evidence);
/* The ratio of the odds that a slow pass has the trait to the odds that another has. */
double evidence_odds(const struct evidence *evidence);
/* How many of the slow passes have the trait beyond those that would have it anyway. */
double evidence_surplus(const struct evidence *evidence);

#endif
