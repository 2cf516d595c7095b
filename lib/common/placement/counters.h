/* SPDX-License-Identifier: MIT */
/* The counters that are free for events to be placed on. */
#ifndef COMMON_PLACEMENT_COUNTERS_H
#define COMMON_PLACEMENT_COUNTERS_H

#include "common/cpu/cpu.h"

struct counter_set {
	uint32_t gp, fixed; /* masks of the programmable and the fixed counters */
	/* The counter of .gp with which the module holds an AMD CPU. It can only count cycles. */
	uint32_t cycles_only;
	unsigned int cycles_modes; /* the modes in which that counter counts; 0 if not yet chosen */
	bool no_kernel; /* counting kernel mode is not permitted */
	bool by_perf; /* perf will program the counters, and not the module */
};

/* The counters that the module offers: those that all core types have, unless @all_counters. */
struct counter_set module_counters(const struct cpu *cpu, bool all_counters);
/* Returns @set without the counter on which the NMI watchdog counts cycles. */
struct counter_set beside_watchdog(struct counter_set set);

#endif
