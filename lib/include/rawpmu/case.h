/* SPDX-License-Identifier: MIT */
/* What <rawpmu/bench.h> asks of the library, and gets back. All of it is private. */
#ifndef RAWPMU_CASE_H
#define RAWPMU_CASE_H

#include <stddef.h>
#include <stdint.h>

/* The copies of the body in a turn of rawpmu_case_.repeat. */
#define RAWPMU_TURN_COPIES_ 8
/* Room for the time and 64 events. */
#define RAWPMU_CASE_FIGURES_ 65

/* The cost of one execution, in nanoseconds or in one event. */
struct rawpmu_figure_ {
	char name[192];
	double typical; /* the mean of the runs that are near the median */
	double median, mean, spread;
};

/* One benchmark at one size. */
struct rawpmu_case_ {
	size_t size; /* sizeof(struct rawpmu_case_) */
	/* Each of these marks its own window. */
	void (*single)(void *data); /* around one execution */
	void (*empty)(void *data); /* around nothing */
	/* Each turn has twice the copies if @twice. It is NULL if each execution needs a set-up. */
	void (*repeat)(void *data, uint64_t turns, int twice);
	void *data;
	const char *events; /* NULL for "@default" */
	double seconds; /* after which a round of events ends, if it has a few runs */
	int cpu; /* or -1 for the one that the thread is on */
	int cold;
};

struct rawpmu_outcome_ {
	uint64_t copies; /* the executions that one run measures */
	uint32_t runs, discarded;
	uint32_t count; /* of the figures: the time, and each event that was counted */
	char backend[20];
	char notes[8192]; /* lines about the host and the events */
	char caveats[1024]; /* lines about this case */
	struct rawpmu_figure_ figures[RAWPMU_CASE_FIGURES_];
};

#endif
