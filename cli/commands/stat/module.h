/* SPDX-License-Identifier: MIT */
/* Counts a CPU's hardware events with the module. */
#ifndef CLI_COMMANDS_STAT_MODULE_H
#define CLI_COMMANDS_STAT_MODULE_H

#include "analysis/count/meter.h"
#include "commands/stat/job.h"
#include "rawpmu_device.h"

struct claimed_cpu {
	int device;
	void *page;
	struct rawpmu_claim claim;
	struct event_list events; /* This and the assignments are borrowed from the target. */
	const struct assignment *assignments;
	int entries[EVENTS_MAX]; /* each event's place in a reading, or -1 in another round */
	struct meter meter;
	bool counting; /* The meter was started for this execution of the command. */
};

/* Claims the target's CPU. If it cannot, it notes why and returns NULL. */
struct claimed_cpu *claim_cpu(const struct target *target, struct buffer *notes);
/* Sets up the meter of a claimed target, once the target's events have their counters. */
void prepare_meter(struct target *target, struct counting *counting);
/* @claimed may be NULL. */
void release_cpu(struct claimed_cpu *claimed);

#endif
