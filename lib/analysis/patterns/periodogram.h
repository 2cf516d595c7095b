/* SPDX-License-Identifier: MIT */
/* Proposes periods of which many gaps are whole multiples. */
#ifndef ANALYSIS_PATTERNS_PERIODOGRAM_H
#define ANALYSIS_PATTERNS_PERIODOGRAM_H

#include "common/support/base.h"

enum { MOST_GAPS = 512, FREQUENCIES = 8192, MOST_PROPOSALS = 3 };

struct gaps {
	double lengths[MOST_GAPS]; /* In ascending order. */
	size_t count;
};

/* Takes @lengths, which it sorts, without those that are too long to fix a period by. */
void set_gaps(struct gaps *gaps, int64_t *lengths, size_t count);
/* Gives periods of at least @shortest, the longest first, and returns how many. */
size_t propose_periods(const struct gaps *gaps, double shortest, double periods[MOST_PROPOSALS]);
/* Whether the gaps favour that period more than chance would. */
bool period_stands_out(const struct gaps *gaps, double period);
/* The period near @period that the gaps fit best. */
double refine_period(const struct gaps *gaps, double period);
/* How far @distance is from a whole number of periods, or infinity if that number is 0. */
double distance_off_period(double distance, double period);

#endif
