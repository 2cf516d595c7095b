/* SPDX-License-Identifier: MIT */
/* The counts of some incidents that are alike, for each nanosecond of their extra time. */
#ifndef ANALYSIS_EXPLAIN_GROUP_H
#define ANALYSIS_EXPLAIN_GROUP_H

#include "analysis/explain/incidents.h"

/* The extra count of one event, over the incidents that read it. */
struct rate {
	double raised, everyday; /* From the incidents in which it was raised, and from the rest. */
	double doubt; /* The relative error of .raised, if only some incidents read it. */
	double readers, raised_readers;
};

struct group {
	const struct incident *incidents;
	size_t count;
	struct rate rates[MAX_COLUMNS];
	uint64_t raised; /* The mask of the columns with a raised rate. */
	double coverage; /* The most of the incidents that a raised event can have touched. */
};

/* Puts the incidents that are alike next to each other. */
void sort_into_groups(struct tail *tail);
/* Measures the group that starts at incident @first. */
void measure_group(const struct baseline *baseline, const struct tail *tail, size_t first,
		   struct group *group);

#endif
