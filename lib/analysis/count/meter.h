/* SPDX-License-Identifier: MIT */
/*
 * Keeps one CPU's tallies from counters that wrap, and that may be fewer than the events. Reading
 * them often enough extends them to any length, and rounds of events take turns on them.
 */
#ifndef ANALYSIS_COUNT_METER_H
#define ANALYSIS_COUNT_METER_H

#include "analysis/count/counting.h"

#define SECONDS_IN_A_TURN 0.01

/* A hardware event. Only those of the current round have a counter. */
struct metered_event {
	size_t index; /* among the source's tallies */
	unsigned int round;
	uint64_t mask; /* of its counter's bits */
	uint64_t value, previous; /* its counter at the last two readings */
};

struct meter;

/* The clock and the counters. */
struct meter_ops {
	double (*now)(void); /* in seconds */
	/*
	 * Gives the counters to the events of meter->round, and sets each one's .mask. Returns
	 * -ENODEV if the counters have been taken away.
	 */
	int (*program)(struct meter *meter, struct rawpmu_error *error);
	/* Sets .value of each event of that round. False means that the counters were taken away.
	 */
	bool (*read)(struct meter *meter);
};

struct meter {
	/* The caller sets these. */
	const struct meter_ops *ops;
	void *context; /* for the ops */
	struct counting *counting;
	struct source *source;
	struct metered_event *events;
	size_t event_count;
	uint64_t tsc_khz;

	unsigned int round; /* the one that has the counters */
	double asked_at; /* the time just before the last reading */
};

/* Starts counting the events of @round. Losing the counters is no error: the tallies show it. */
int meter_start(struct meter *meter, unsigned int round, struct rawpmu_error *error);
/* Brings the tallies up to date. */
void meter_read(struct meter *meter);
/* As meter_read(), and then gives the next round its turn, if rounds take turns. */
int meter_rotate(struct meter *meter, struct rawpmu_error *error);
/* The seconds from one meter_rotate() until the next is due. */
double meter_period(const struct meter *meter);

#endif
