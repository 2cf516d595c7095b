/* SPDX-License-Identifier: MIT */
/* What is being counted on which CPUs and threads, and the raw counts so far. */
#ifndef ANALYSIS_COUNT_COUNTING_H
#define ANALYSIS_COUNT_COUNTING_H

#include "common/metrics/select.h"
#include "common/support/buffer.h"

/* The events and metrics of one type of core. A hybrid CPU has several kinds. */
struct core_kind {
	struct catalog catalog;
	struct event_list events;
	struct metric_list metrics; /* those that were asked for */
	struct metric_list implied; /* the built-in ones that the events are enough for */
};

/* One event's count on one source. The times are in nanoseconds, and mean what they do in perf. */
struct tally {
	double count;
	double enabled; /* the time for which the event was wanted */
	double running; /* the part of that time for which it had a counter */
	bool supported;
	bool checked; /* Its counter was seen to count. */
	bool elsewhere; /* Another source counts the event for this one. */
	int pmus; /* for an uncore event, the counters that are in the sum */
};

/* A CPU, or a thread and its descendants. */
struct source {
	struct core_kind *kind;
	int cpu; /* negative for a thread */
	char label[40]; /* Sources of one kind with the same label are added together. */
	const char *cgroup; /* If not NULL, the CPU is counted only for these tasks, and apart. */
	unsigned int rounds; /* that its hardware events need */
	bool lost; /* Its counters were taken away. */
	bool late; /* A counter may have wrapped unseen. */
	struct tally *tallies; /* one for each of the kind's events */
	struct tally *reported; /* the tallies when they were last added to totals */
};

/* Start from all zeros. */
struct counting {
	struct core_kind *kinds; /* The first counts a thread's software events for all of them. */
	struct source **sources;
	size_t kind_count, source_count;
	bool of_cpus; /* The subject is a set of CPUs, and not a command or a process. */
	bool pinned; /* The subject is a command, which the counters of one CPU measure. */
	bool exact; /* Each round has an execution to itself, so nothing is scaled. */
	bool unscaled; /* The user wants the counts as they are, even if multiplexed. */
	bool stayed_off; /* Counting has not been on since the tallies were last added up. */
	bool claim_seen; /* A rawpmu session held a CPU, where perf could then count nothing. */
	struct buffer notes; /* what the user should know about the counts, a line each */
};

/* Adds a source with empty tallies. It stays at its address until counting_free(). */
int counting_add_source(struct counting *counting, struct core_kind *kind, int cpu,
			struct source **added, struct rawpmu_error *error);
/* Frees the kinds too. */
void counting_free(struct counting *counting);

/* Whether the event is task-clock or cpu-clock, which count nanoseconds. */
bool event_is_clock(const struct event *event);
/* Whether each type of core counts the event for itself. */
bool event_is_of_core_type(const struct event *event);
/* A count is shown as so many of this unit, which may be empty, after multiplying by the scale. */
const char *event_unit(const struct event *event);
double event_scale(const struct event *event);

#endif
