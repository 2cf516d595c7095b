/* SPDX-License-Identifier: MIT */
/* Which counter counts which event, and in which pass. */
#ifndef PLACEMENT_PLACE_H
#define PLACEMENT_PLACE_H

#include "common/events/event.h"

#define AMD_MERGE_CONFIG 0xf000000ffULL

/* The counters that there are to use. */
struct counter_set {
	uint32_t gp, fixed;
	uint32_t cycles_only; /* of .gp: the one with which the module holds an AMD CPU */
	unsigned int cycles_modes; /* what that one counts; 0 if that is still open */
	bool no_kernel; /* a preset then leaves out its kernel-mode events */
};

struct assignment {
	unsigned int round, index;
	bool fixed;
	uint32_t extra_msr;
	uint64_t config; /* perf's raw config for this assignment */
};

/* search.c. Returns the fewest passes, or 0 if @max_rounds will not do. @assignments may be NULL.
 */
unsigned int place_events(const struct event *events, size_t count, const struct counter_set *set,
			  unsigned int max_rounds, struct assignment *assignments);

/* fit.c */
struct counter_set module_counters(const struct cpu *cpu, bool all_counters);
/* Less the counter on which the NMI watchdog counts cycles. */
struct counter_set beside_watchdog(struct counter_set set);
/*
 * Removes the events of presets, and the optional events, for which one round has no room. The
 * optional ones are named in @dropped, which may be NULL.
 */
void place_drop_excess(struct event_list *list, const struct counter_set *set,
		       struct buffer *dropped);
/* Deprecated: use place_drop_excess(). */
void place_trim(struct event_list *list, const struct counter_set *set, char *dropped, size_t size);
/* As place_events(), but a failure is negative and names the events that clash. */
int place_or_explain(const struct event_list *list, const struct counter_set *set,
		     unsigned int max_rounds, struct assignment *assignments,
		     struct rawpmu_error *error);
/* Deprecated: use buffer_add_ranges(). */
void append_ranges(char *text, size_t size, uint64_t mask);

#endif
