// SPDX-License-Identifier: MIT
/*
 * Which cause an event measures. The costs are rough, and serve only to rank causes and to bound
 * them.
 */
#include "analysis/explain/explain.h"
#include "common/support/text.h"

#include <string.h>

static const struct {
	const char *name, *words;
} causes[CAUSES] = {
	[CAUSE_INSTRUCTIONS] = { "instructions", "more instructions" },
	[CAUSE_DATA_MISSES] = { "data-misses", "data cache misses" },
	[CAUSE_INSTRUCTION_MISSES] = { "instruction-misses", "instruction cache misses" },
	[CAUSE_TLB_MISSES] = { "tlb-misses", "TLB misses" },
	[CAUSE_COHERENCE] = { "coherence",
			      "lines pulled from another core (true or false sharing)" },
	[CAUSE_REMOTE_MEMORY] = { "remote-memory", "memory on a remote NUMA node" },
	[CAUSE_MISPREDICTIONS] = { "mispredictions", "mispredicted branches" },
	[CAUSE_KERNEL] = { "kernel", "time in the kernel" },
	[CAUSE_INTERRUPTS] = { "interrupts", "interrupts" },
	[CAUSE_PAGE_FAULTS] = { "page-faults", "page faults" },
	[CAUSE_PREEMPTION] = { "preemption", "preemption or migration" },
	[CAUSE_FREQUENCY] = { "frequency", "a lower core frequency" },
	[CAUSE_UNEXPLAINED] = { "unexplained", "time that nothing recorded accounts for" },
};

#define L1_DATA { CAUSE_DATA_MISSES, 20, 600, false }
#define FAR_DATA { CAUSE_DATA_MISSES, 200, 1000, false }
#define CODE { CAUSE_INSTRUCTION_MISSES, 30, 600, false }
#define TLB { CAUSE_TLB_MISSES, 15, 600, false }
#define COHERENCE { CAUSE_COHERENCE, 200, 1500, false }
#define REMOTE { CAUSE_REMOTE_MEMORY, 300, 1500, false }
#define MISPREDICT { CAUSE_MISPREDICTIONS, 16, 100, false }

/*
 * A generic event is known by its encoding, and any other by parts of its name. The first row
 * holds.
 */
static const struct {
	const char *generic, *parts;
	struct clue clue;
} clues[] = {
	{ "instructions", "", { CAUSE_INSTRUCTIONS, 0.3, 4, false } },
	{ "branch-misses", "br_misp_retired.,ex_ret_brn_misp,ex_ret_brn_ind_misp,ex_ret_cond_misp",
	  MISPREDICT },
	{ "cache-to-cache-fills",
	  "hitm,xsnp_fwd,remote_fwd,ext_cache,near_cache,far_cache,rmt_cache,remote_cache",
	  COHERENCE },
	{ "remote-dram-fills", "remote_dram,rmt_dram,dram_io_far,mem_io_remote", REMOTE },
	{ "dTLB-load-misses", "walk_completed,causes_a_walk,l1_d_tlb_miss.all_l2_miss,stlb_miss",
	  TLB },
	{ "dTLB-store-misses", "", TLB },
	{ "iTLB-load-misses", "itlb_miss", TLB },
	{ "L1-icache-load-misses",
	  "icache.misses,iftag_miss,l1i_miss,frontend_retired.l2_miss,code_rd_miss,"
	  "instruction_cache_miss",
	  CODE },
	{ "cache-misses", "", { CAUSE_DATA_MISSES, 150, 1000, true } },
	{ "LLC-load-misses", "retired.l3_miss,retired.dram_hit,local_dram", FAR_DATA },
	{ "LLC-store-misses", "", FAR_DATA },
	{ "dram-fills", "", FAR_DATA },
	{ "L1-dcache-load-misses",
	  "retired.l1_miss,retired.l2_miss,l1d.replacement,l1d.l1_replacement", L1_DATA },
};

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

const char *cause_words(enum cause cause)
{
	return causes[cause].words;
}

static bool is_generic(const struct cpu *cpu, const struct event *event, const char *name)
{
	struct event generic = { 0 };

	return !generic_find(cpu, name, &generic, NULL) &&
	       !event_apply_rules(cpu, &generic, NULL) &&
	       !event_find_same(event, 1, &generic, true);
}

static bool has_part(const char *name, const char *parts)
{
	char copy[256], *rest = copy;

	copy_text(copy, sizeof(copy), parts);
	while (*copy && rest)
		if (contains(name, strsep(&rest, ",")))
			return true;
	return false;
}

struct clue clue_of(const struct cpu *cpu, const struct event *event)
{
	if (event->modes == MODE_KERNEL &&
	    (is_generic(cpu, event, "cycles") || is_generic(cpu, event, "ref-cycles")))
		return (struct clue){ CAUSE_KERNEL, 1, 4, false };
	if (event->modes == MODE_KERNEL && is_generic(cpu, event, "instructions"))
		return (struct clue){ CAUSE_KERNEL, 1, 20, false };
	for (size_t i = 0; event->modes & MODE_USER && i < ARRAY_SIZE(clues); i++)
		if (is_generic(cpu, event, clues[i].generic) ||
		    has_part(event->native, clues[i].parts))
			return clues[i].clue;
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
