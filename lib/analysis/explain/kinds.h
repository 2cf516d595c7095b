/* SPDX-License-Identifier: MIT */
/* The kinds of pass in a tail: those that are slow for the same reasons. */
#ifndef ANALYSIS_EXPLAIN_KINDS_H
#define ANALYSIS_EXPLAIN_KINDS_H

#include "analysis/explain/ledger.h"

struct kind {
	uint64_t causes; /* The mask of the causes that each take a good part of such a pass. */
	unsigned int row; /* The stage in which most of them lost most time, or 0. */
	uint64_t passes;
	int64_t median_ns;
};

enum { MOST_KINDS = 6 };

/* The most common comes first. If all the slow passes are alike, there are none. */
struct kinds {
	struct kind list[MOST_KINDS];
	size_t count;
};

int find_kinds(const struct baseline *baseline, const struct tail *tail,
	       const struct ledger *ledger, struct kinds *kinds, struct rawpmu_error *error);

#endif
