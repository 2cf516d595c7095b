/* SPDX-License-Identifier: MIT */
/* Where each slow pass lost its time, and which of its events were raised by more than chance. */
#ifndef ANALYSIS_EXPLAIN_INCIDENTS_H
#define ANALYSIS_EXPLAIN_INCIDENTS_H

#include "analysis/explain/baseline.h"

/* A stage of a slow pass that took unusually long, or the whole pass if no stage stands out. */
struct incident {
	const struct sampled_pass *pass;
	size_t slow_pass; /* An index into the tail's passes. */
	unsigned int row;
	double ns; /* Its extra time. */
	enum cause flag; /* The disturbance to blame for the kernel's time, or CAUSE_UNEXPLAINED. */
	uint64_t raised; /* The mask of the columns that are raised. */
	bool has_counts;
	bool is_work; /* Its extra instructions alone would have put the pass in the tail. */
};

struct slow_pass {
	const struct sampled_pass *pass;
	double extra_ns;
	double everyday_ns; /* The part of that which is in none of its incidents. */
};

struct tail {
	struct slow_pass *passes;
	struct incident *incidents;
	size_t pass_count, incident_count;
	uint64_t least_passes; /* As in struct judged. */
	uint64_t always_read; /* The mask of the columns that every pass with counts has. */
};

/* Which of the sample's slow passes to judge. */
struct judged {
	uint64_t end; /* Those whose position is below this, */
	const struct pass_place *only; /* and if this is set, only that one. */
	uint64_t least_passes; /* A cause must show in so many. */
};

/* Free the tail even on failure. */
int find_incidents(const struct baseline *baseline, const struct judged *judged, struct tail *tail,
		   struct rawpmu_error *error);
void tail_free(struct tail *tail);

#endif
