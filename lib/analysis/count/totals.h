/* SPDX-License-Identifier: MIT */
/* Adds the sources' tallies up by group and over runs, scaling those that were multiplexed. */
#ifndef ANALYSIS_COUNT_TOTALS_H
#define ANALYSIS_COUNT_TOTALS_H

#include "analysis/count/counting.h"
#include "analysis/count/figure.h"

/* The sources that have one kind, one label and one cgroup. */
struct source_group {
	const struct core_kind *kind;
	const char *label, *cgroup;
	int cpus; /* how many of the sources are CPUs */
	struct figure *figures; /* one for each of the kind's events */
};

/* What occasional looks at a program's threads found. Each look stands for some seconds. */
struct readiness {
	double seconds, squares; /* the sum of those, and of their squares */
	double ready; /* the seconds in which a thread was running or waiting to run */
	bool unknown; /* The looks were too few, or could not see every thread. */
};

struct run_totals {
	struct counting *counting;
	struct source_group *groups;
	size_t group_count;
	size_t *group_of; /* for each source, the index of its group */
	struct figure elapsed; /* in seconds */

	/* The caller sets these. */
	const char *subject;
	struct figure user, system; /* the command's CPU time, in seconds */
	struct readiness readiness;
	double at; /* in the totals of one interval, the time of its end; otherwise 0 */
};

/* Makes totals of no runs. Free them even if this fails. */
int run_totals_init(struct run_totals *totals, struct counting *counting,
		    struct rawpmu_error *error);
/* Adds what was counted since the last call on any totals, as one run, and notes what it missed. */
void run_totals_add(struct run_totals *totals, double elapsed);
void run_totals_free(struct run_totals *totals);

/* False if the metric needs an uncore event that only other groups count. */
bool group_has_metric(const struct source_group *group, const struct metric *metric);
/* The metric of the group's means. Where it is NaN, @reason says why; that may be NULL. */
double group_metric(const struct run_totals *totals, const struct source_group *group,
		    const struct metric *metric, struct rawpmu_error *reason);
/* The group's CPU time over the elapsed time; NaN if no clock was counted. */
double cpus_utilised(const struct run_totals *totals, const struct source_group *group);

#endif
