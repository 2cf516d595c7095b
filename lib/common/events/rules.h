/* SPDX-License-Identifier: MIT */
/*
 * What the hardware requires of a config. The hardware enforces none of it: an event on the wrong
 * counter, or without its extra MSR, gives a plausible but wrong number.
 */
#ifndef COMMON_EVENTS_RULES_H
#define COMMON_EVENTS_RULES_H

#include "common/events/event.h"
#include "common/support/buffer.h"

/* Counters 4 to 7, which the cores up to Skylake have only with SMT off. */
#define UPPER_COUNTERS 0xf0U
/* Why perf cannot count an event that has .needs_module. */
#define NEEDS_MODULE "needs a merged pair of counters on Zen 3, which only the module gives it"

/* Refuses a config that cannot be counted, and otherwise fills in the counters that it can use. */
int event_apply_rules(const struct cpu *cpu, struct event *event, struct rawpmu_error *error);
/* Returns the mask of the programmable counters that can count @config, without using a table. */
uint32_t counters_by_rule(const struct cpu *cpu, uint64_t config);
/* Whether @cpu has those upper counters, and @event cannot use them. perf may not know that. */
bool needs_lower_counter(const struct cpu *cpu, const struct event *event);
/* Whether a hypervisor may let an event be selected, and then count none of it. */
bool may_filter_events(const struct cpu *cpu);
/* The end of a note on an event that counted nothing, where that is not known to mean none. */
const char *doubt_about_zero(const struct cpu *cpu);
/* Adds a line to @notes for each event whose count may be wrong on this CPU. */
void add_event_caveats(const struct cpu *cpu, const struct event *events, size_t count,
		       struct buffer *notes);

#endif
