/* SPDX-License-Identifier: MIT */
/* The steps of a session on /dev/rawpmu, with its refusals put into words. */
#ifndef BACKENDS_DEVICE_H
#define BACKENDS_DEVICE_H

#include "common/placement/place.h"
#include "rawpmu_device.h"

#define RDPMC_IS_OFF \
	"rdpmc is switched off: run `echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc`"

_Static_assert(MODE_USER == RAWPMU_MODE_USER && MODE_KERNEL == RAWPMU_MODE_KERNEL,
	       "modes are passed on");

/* Returns the descriptor. On AMD, the claim's own counter counts as the first cycles event does. */
int device_claim(const struct cpu *cpu, const struct event_list *events, struct rawpmu_claim *claim,
		 struct rawpmu_error *error);
struct counter_set device_counters(const struct rawpmu_claim *claim);
/* Maps the page at *@page, or anywhere if that is NULL. */
int device_map(int fd, void **page, struct rawpmu_error *error);
/* Programs the events whose assignment is in @pass. @entries gets each one's place in @program, or
 * -1. */
int device_program(int fd, const struct rawpmu_claim *claim, const struct event_list *events,
		   const struct assignment *assignments, unsigned int pass,
		   struct rawpmu_program *program, int *entries, struct rawpmu_error *error);

#endif
