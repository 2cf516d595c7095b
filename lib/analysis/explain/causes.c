// SPDX-License-Identifier: MIT
/* Which cause an event measures. */
#include "analysis/explain/causes.h"
#include "common/events/generic.h"
#include "common/events/list.h"
#include "common/events/rules.h"
#include "common/support/text.h"

static const char *const names[CAUSES] = {
	[CAUSE_INSTRUCTIONS] = "instructions",
	[CAUSE_DATA_MISSES] = "data-misses",
	[CAUSE_SLOWER_MEMORY] = "slower-memory",
	[CAUSE_INSTRUCTION_MISSES] = "instruction-misses",
	[CAUSE_TLB_MISSES] = "tlb-misses",
	[CAUSE_COHERENCE] = "coherence",
	[CAUSE_REMOTE_MEMORY] = "remote-memory",
	[CAUSE_MISPREDICTIONS] = "mispredictions",
	[CAUSE_KERNEL] = "kernel",
	[CAUSE_INTERRUPTS] = "interrupts",
	[CAUSE_PAGE_FAULTS] = "page-faults",
	[CAUSE_PREEMPTION] = "preemption",
	[CAUSE_FREQUENCY] = "frequency",
	[CAUSE_QUEUEING] = "queueing",
	[CAUSE_UNEXPLAINED] = "unexplained",
};

#define PARTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * An event belongs to the first row whose generic event it is encoded as, or one of whose parts
 * occurs in its vendor's name.
 */
static const struct known_event {
	const char *generic;
	enum cause cause;
	enum costly_event cost;
	const char *const *parts;
} known_events[] = {
	{ "instructions", CAUSE_INSTRUCTIONS, COST_INSTRUCTION, NULL },
	{ "branch-misses", CAUSE_MISPREDICTIONS, COST_MISPREDICTION,
	  PARTS("br_misp_retired.", "ex_ret_brn_misp", "ex_ret_brn_ind_misp", "ex_ret_cond_misp") },
	{ "cache-to-cache-fills", CAUSE_COHERENCE, COST_LINE_FROM_OTHER_CORE,
	  PARTS("hitm", "xsnp_fwd", "remote_fwd", "ext_cache", "near_cache", "far_cache",
		"rmt_cache", "remote_cache") },
	{ "remote-dram-fills", CAUSE_REMOTE_MEMORY, COST_REMOTE_MEMORY_ACCESS,
	  PARTS("remote_dram", "rmt_dram", "dram_io_far", "mem_io_remote") },
	{ "dTLB-load-misses", CAUSE_TLB_MISSES, COST_TLB_MISS,
	  PARTS("walk_completed", "causes_a_walk", "l1_d_tlb_miss.all_l2_miss", "stlb_miss") },
	{ "dTLB-store-misses", CAUSE_TLB_MISSES, COST_TLB_MISS, NULL },
	{ "iTLB-load-misses", CAUSE_TLB_MISSES, COST_TLB_MISS, PARTS("itlb_miss") },
	{ "L1-icache-load-misses", CAUSE_INSTRUCTION_MISSES, COST_L1_CODE_MISS,
	  PARTS("icache.misses", "iftag_miss", "l1i_miss", "frontend_retired.l2_miss",
		"code_rd_miss", "instruction_cache_miss") },
	{ "cache-misses", CAUSE_DATA_MISSES, COST_CACHE_MISS, NULL },
	{ "LLC-load-misses", CAUSE_DATA_MISSES, COST_MEMORY_ACCESS,
	  PARTS("retired.l3_miss", "retired.dram_hit", "local_dram") },
	{ "LLC-store-misses", CAUSE_DATA_MISSES, COST_MEMORY_ACCESS, NULL },
	{ "dram-fills", CAUSE_DATA_MISSES, COST_MEMORY_ACCESS, NULL },
	{ "L1-dcache-load-misses", CAUSE_DATA_MISSES, COST_L1_DATA_MISS,
	  PARTS("retired.l1_miss", "retired.l2_miss", "l1d.replacement", "l1d.l1_replacement") },
	{ "L1-dcache-fills", CAUSE_DATA_MISSES, COST_L1_DATA_MISS, NULL },
};

const char *cause_name(enum cause cause)
{
	return names[cause];
}

static bool is_generic(const struct cpu *cpu, const struct event *event, const char *name)
{
	struct event generic = { 0 };

	return !generic_find(cpu, name, &generic, NULL) &&
	       !event_apply_rules(cpu, &generic, NULL) &&
	       !event_find_same(event, 1, &generic, true);
}

static bool matches(const struct cpu *cpu, const struct event *event,
		    const struct known_event *known)
{
	for (const char *const *part = known->parts; part && *part; part++)
		if (contains(event->native, *part))
			return true;
	return is_generic(cpu, event, known->generic);
}

struct clue clue_of(const struct cpu *cpu, const struct event *event)
{
	if (event->modes == MODE_KERNEL &&
	    (is_generic(cpu, event, "cycles") || is_generic(cpu, event, "ref-cycles")))
		return (struct clue){ CAUSE_KERNEL, COST_KERNEL_CYCLE };
	if (event->modes == MODE_KERNEL && is_generic(cpu, event, "instructions"))
		return (struct clue){ CAUSE_KERNEL, COST_KERNEL_INSTRUCTION };
	for (size_t i = 0; event->modes & MODE_USER && i < ARRAY_SIZE(known_events); i++)
		if (matches(cpu, event, &known_events[i]))
			return (struct clue){ known_events[i].cause, known_events[i].cost };
	return (struct clue){ .cause = CAUSE_UNEXPLAINED };
}

unsigned int column_of(const struct captured_region *region, const char *generic,
		       unsigned int modes)
{
	for (size_t i = 0; i < region->events.count; i++)
		if (region->events.events[i].modes == modes &&
		    is_generic(&region->first->cpu, &region->events.events[i], generic))
			return 1 + i;
	return 0;
}
