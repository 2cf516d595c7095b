/* SPDX-License-Identifier: MIT */
/* The steps of a session on /dev/rawpmu, with its refusals put into words. */
#ifndef PROBE_BACKENDS_DEVICE_H
#define PROBE_BACKENDS_DEVICE_H

#include "common/placement/search.h"
#include "rawpmu_device.h"

#define RDPMC_IS_OFF \
	"rdpmc is switched off: run `echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc`"

_Static_assert(MODE_USER == RAWPMU_MODE_USER && MODE_KERNEL == RAWPMU_MODE_KERNEL,
	       "an event's modes go to the module unchanged");

/*
 * Opens the device and claims @cpu. Returns the descriptor, or a negative errno value. An AMD claim
 * keeps one counter on cycles, and gives it the modes of the first cycles event in @events.
 */
int device_claim(const struct cpu *cpu, const struct event_list *events, struct rawpmu_claim *claim,
		 struct rawpmu_error *error);
/* The counters that a claim may use. */
struct counter_set device_counters(const struct rawpmu_claim *claim);
/* Maps the module's page at *@page. If that is NULL, maps it anywhere and stores the address. */
int device_map(int fd, void **page, struct rawpmu_error *error);
/*
 * Starts the events that are assigned to @round, in place of any others. @entries gets each event's
 * index in @program, or -1 for an event of another round.
 */
int device_program(int fd, const struct rawpmu_claim *claim, const struct event_list *events,
		   const struct assignment *assignments, unsigned int round,
		   struct rawpmu_program *program, int *entries, struct rawpmu_error *error);

#endif
