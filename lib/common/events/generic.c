// SPDX-License-Identifier: MIT
#include "common/events/generic.h"
#include "common/support/text.h"

#include <stdio.h>
#include <string.h>

#define ON_OLD_AMD FROM(AMD, BULLDOZER)
#define ON_ANY (ON_INTEL | ON_AMD | ON(OTHER_VENDOR))

static const struct {
	const char *name, *aliases, *description;
	const char *instead; /* advice for a CPU that lacks the event, or NULL */
} names[] = {
	{ "cycles", "cpu-cycles", "Core cycles while not halted", NULL },
	{ "instructions", "", "Instructions retired", NULL },
	{ "ref-cycles", "", "Cycles while not halted, at a rate that does not change", NULL },
	{ "bus-cycles", "", "Cycles of the reference clock while not halted", NULL },
	{ "slots", "", "Issue slots, the unit of top-down analysis", NULL },
	{ "branches", "branch-instructions,branch-loads", "Branches retired", NULL },
	{ "branch-misses", "branch-load-misses", "Mispredicted branches retired", NULL },
	{ "cache-references", "", "Requests to the last-level cache on Intel, and to the L2 on AMD",
	  NULL },
	{ "cache-misses", "", "Misses of the last-level cache on Intel, and of the L2 on AMD",
	  NULL },
	{ "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which the front end delivered nothing", "see the metric topdown" },
	{ "stalled-cycles-backend", "idle-cycles-backend", "Cycles in which nothing was executed",
	  "see the metric topdown" },
	{ "L1-dcache-loads", "", "Loads", NULL },
	{ "L1-dcache-load-misses", "L1-dcache-misses", "Lines that missed the L1 data cache",
	  "try mem_load_uops_retired.l1_miss" },
#define NO_MISS_LATENCY "only Intel's big cores and Zen 3 and later count how long misses take"
	{ "L1-dcache-miss-cycles", "", "Outstanding L1 data cache misses, summed over every cycle",
	  NO_MISS_LATENCY },
	{ "L1-dcache-fills", "", "The misses that L1-dcache-miss-cycles waits for",
	  NO_MISS_LATENCY },
	{ "L1-dcache-stores", "", "Stores", NULL },
	{ "L1-icache-loads", "", "Fetches from the L1 instruction cache", NULL },
	{ "L1-icache-load-misses", "L1-icache-misses", "Misses of the L1 instruction cache", NULL },
#define AMD_L3 "AMD's L3 is a separate uncore PMU; dram-fills counts the loads that DRAM served"
	{ "LLC-loads", "", "Demand loads that reached the last-level cache", AMD_L3 },
	{ "LLC-load-misses", "", "Demand loads that missed the last-level cache", AMD_L3 },
	{ "LLC-stores", "", "Requests for ownership that reached the last-level cache", AMD_L3 },
	{ "LLC-store-misses", "", "Requests for ownership that missed the last-level cache",
	  AMD_L3 },
	{ "dram-fills", "", "Demand data fills from DRAM or I/O, on Zen", "try LLC-load-misses" },
	{ "remote-dram-fills", "", "Demand data fills from another node's DRAM or I/O, on Zen",
	  "see @memory" },
	{ "cache-to-cache-fills", "", "Demand data fills from another core complex's cache, on Zen",
	  "see @memory" },
	{ "dTLB-loads", "", "Loads on Intel; misses of the first-level data TLB on Zen", NULL },
	{ "dTLB-load-misses", "", "Misses of every level of the data TLB", NULL },
	{ "dTLB-stores", "", "Stores", NULL },
	{ "dTLB-store-misses", "", "Stores that missed every level of the data TLB",
	  "on Zen, dTLB-load-misses includes stores" },
	{ "iTLB-loads", "", "Fetches that missed the first-level TLB and hit the second", NULL },
	{ "iTLB-load-misses", "", "Fetches that missed every level of the TLB", NULL },
};

/* The first row that matches the name and the CPU is used. */
static const struct {
	const char *name;
	uint32_t uarchs;
	uint64_t config;
	const char *native;
} encodings[] = {
	{ "cycles", ON_AMD, 0x76, "ls_not_halted_cyc" },
	{ "cycles", ON_ANY, 0x3c, "cpu_clk_unhalted.thread" },
	{ "instructions", ON_AMD, 0xc0, "ex_ret_instr" },
	{ "instructions", ON_ANY, 0xc0, "inst_retired.any" },
	{ "ref-cycles", FROM(ZEN4, ZEN5), 0x100000120, "ls_not_halted_p0_cyc.p0_freq_cyc" },
	{ "ref-cycles", ON_INTEL, 0x0300, "cpu_clk_unhalted.ref_tsc" },
	{ "bus-cycles", ON_COVE | ON_NEW_ATOM, 0x013c, "cpu_clk_unhalted.ref_tsc_p" },
	{ "bus-cycles", ON_INTEL, 0x013c, "cpu_clk_unhalted.ref_xclk" },
	{ "slots", ON(INTEL) | FROM(SUNNY_COVE, PANTHER_COVE), 0x0400, "topdown.slots" },
	{ "branches", ON_AMD, 0xc2, "ex_ret_brn" },
	{ "branches", ON_ANY, 0xc4, "br_inst_retired.all_branches" },
	{ "branch-misses", ON_AMD, 0xc3, "ex_ret_brn_misp" },
	{ "branch-misses", ON_ANY, 0xc5, "br_misp_retired.all_branches" },
	{ "cache-references", ON_OLD_AMD, 0x077d, "L2 requests" },
	{ "cache-references", ON_ZEN, 0xff60, "l2_request_g1.all (an L2 event)" },
	{ "cache-references", ON_ANY, 0x4f2e, "longest_lat_cache.reference" },
	{ "cache-misses", ON_OLD_AMD, 0x077e, "L2 misses" },
	{ "cache-misses", ON_ZEN, 0x0964, "l2_cache_req_stat.ic_dc_miss_in_l2 (an L2 event)" },
	{ "cache-misses", ON_ANY, 0x412e, "longest_lat_cache.miss" },

/* Linux gives the stalled-cycles events no Intel encoding after Ivy Bridge, so these are ours. */
#define NOT_DELIVERED "idq_uops_not_delivered.cycles_0_uops_deliv.core"
	{ "stalled-cycles-frontend", FROM(HASWELL, SKYLAKE), 0x0400019c, NOT_DELIVERED },
	{ "stalled-cycles-frontend", ON(SUNNY_COVE), 0x0500019c, NOT_DELIVERED },
	{ "stalled-cycles-frontend", FROM(GOLDEN_COVE, REDWOOD_COVE), 0x0600019c, NOT_DELIVERED },
	{ "stalled-cycles-frontend", ON(LION_COVE), 0x0800019c,
	  "idq_bubbles.cycles_0_uops_deliv.core" },
	{ "stalled-cycles-frontend", ON_OLD_AMD, 0xd0, "decoder empty" },
	{ "stalled-cycles-frontend", ON(ZEN1), 0x0287, "ic_fetch_stall.ic_stall_dq_empty" },
	{ "stalled-cycles-frontend", FROM(ZEN2, ZEN3), 0xa9, "de_dis_uop_queue_empty_di0" },
	{ "stalled-cycles-frontend", ON_ZEN, 0xa9, "de_op_queue_empty" },
	{ "stalled-cycles-backend", ON(HASWELL), 0x040004a3, "cycle_activity.cycles_no_execute" },
	{ "stalled-cycles-backend", ON_BIG, 0x040004a3, "cycle_activity.stalls_total" },
	{ "stalled-cycles-backend", ON_OLD_AMD, 0xd1, "dispatch stalls" },
	{ "stalled-cycles-backend", ON(ZEN1), 0x0187, "ic_fetch_stall.ic_stall_back_pressure" },

	{ "L1-dcache-loads", FROM(SKYLAKE, PANTHER_COVE), 0x81d0, "mem_inst_retired.all_loads" },
	{ "L1-dcache-loads", ON_BIG | ON_ATOM, 0x81d0, "mem_uops_retired.all_loads" },
	{ "L1-dcache-loads", ON_ZEN, 0x40, "ls_dc_accesses (loads and stores)" },
	{ "L1-dcache-load-misses", ON_COVE, 0xe124, "l2_rqsts.all_demand_data_rd" },
	{ "L1-dcache-load-misses", ON_BIG, 0x0151, "l1d.replacement" },
	{ "L1-dcache-load-misses", ON_ZEN, 0xc860,
	  "l2_request_g1 (data reads, stores, changes to X)" },
	{ "L1-dcache-miss-cycles", FROM(HASWELL, REDWOOD_COVE), 0x0148, "l1d_pend_miss.pending" },
	{ "L1-dcache-miss-cycles", ON_BIG, 0x0148, "l1d_pending.load" },
	{ "L1-dcache-miss-cycles", FROM(ZEN3, ZEN5), 0x5f, "ls_alloc_mab_count" },
	{ "L1-dcache-fills", FROM(HASWELL, BROADWELL), 0x08d1, "mem_load_uops_retired.l1_miss" },
	{ "L1-dcache-fills", FROM(SKYLAKE, SUNNY_COVE), 0x08d1, "mem_load_retired.l1_miss" },
	{ "L1-dcache-fills", FROM(GOLDEN_COVE, REDWOOD_COVE), 0xfd43,
	  "mem_load_completed.l1_miss_any" },
	{ "L1-dcache-fills", ON_BIG, 0x0149, "l1d_miss.load" },
	{ "L1-dcache-fills", ON(ZEN3), 0x5f44, "ls_any_fills_from_sys (every source)" },
	{ "L1-dcache-fills", FROM(ZEN4, ZEN5), 0xff44, "ls_any_fills_from_sys.all" },
	{ "L1-dcache-stores", FROM(SKYLAKE, PANTHER_COVE), 0x82d0, "mem_inst_retired.all_stores" },
	{ "L1-dcache-stores", ON_BIG | ON_ATOM, 0x82d0, "mem_uops_retired.all_stores" },
	{ "L1-dcache-stores", ON_ZEN, 0x0229, "ls_dispatch.store_dispatch" },
	{ "L1-icache-loads", ON_ATOM, 0x0380, "icache.accesses" },
	{ "L1-icache-load-misses", FROM(HASWELL, BROADWELL) | ON_ATOM, 0x0280, "icache.misses" },
	{ "L1-icache-load-misses", ON_COVE, 0xe424, "l2_rqsts.all_code_rd" },
	{ "L1-icache-load-misses", ON_BIG, 0x0283, "icache_64b.iftag_miss" },
	/* Linux uses event 0x81, which AMD stopped documenting at family 17h. */
	{ "L1-icache-load-misses", ON_ZEN, 0x1060, "l2_request_g1.cacheable_ic_read" },
	{ "dram-fills", ON(ZEN2), 0x4843, "ls_refills_from_sys (local and remote DRAM)" },
	{ "dram-fills", FROM(ZEN3, ZEN5), 0x4843,
	  "ls_dmnd_fills_from_sys (local and remote DRAM)" },
	{ "remote-dram-fills", FROM(ZEN2, ZEN5), 0x4043, "demand fills from remote DRAM" },
	{ "cache-to-cache-fills", ON(ZEN2), 0x1043, "demand fills from a remote cache" },
	{ "cache-to-cache-fills", FROM(ZEN3, ZEN5), 0x1443, "demand fills from other complexes" },

	{ "dTLB-loads", FROM(SKYLAKE, PANTHER_COVE), 0x81d0, "mem_inst_retired.all_loads" },
	{ "dTLB-loads", ON_BIG | ON_ATOM, 0x81d0, "mem_uops_retired.all_loads" },
	{ "dTLB-loads", ON_ZEN, 0xff45, "ls_l1_d_tlb_miss.all" },
	{ "dTLB-load-misses", FROM(HASWELL, BROADWELL), 0x0108,
	  "dtlb_load_misses.miss_causes_a_walk" },
	{ "dTLB-load-misses", ON_COVE, 0x0e12, "dtlb_load_misses.walk_completed" },
	{ "dTLB-load-misses", ON_BIG | ON_NEW_ATOM, 0x0e08, "dtlb_load_misses.walk_completed" },
	{ "dTLB-load-misses", ON_ZEN, 0xf045, "ls_l1_d_tlb_miss.all_l2_miss" },
	{ "dTLB-stores", FROM(SKYLAKE, PANTHER_COVE), 0x82d0, "mem_inst_retired.all_stores" },
	{ "dTLB-stores", ON_BIG | ON_ATOM, 0x82d0, "mem_uops_retired.all_stores" },
	{ "dTLB-store-misses", FROM(HASWELL, BROADWELL), 0x0149,
	  "dtlb_store_misses.miss_causes_a_walk" },
	{ "dTLB-store-misses", ON_COVE, 0x0e13, "dtlb_store_misses.walk_completed" },
	{ "dTLB-store-misses", ON_BIG | ON_NEW_ATOM, 0x0e49, "dtlb_store_misses.walk_completed" },
	{ "iTLB-loads", FROM(HASWELL, BROADWELL), 0x6085, "itlb_misses.stlb_hit" },
	{ "iTLB-loads", ON(SKYLAKE), 0x2085, "itlb_misses.stlb_hit" },
	{ "iTLB-loads", ON_ZEN, 0x84, "bp_l1_tlb_miss_l2_tlb_hit" },
	{ "iTLB-load-misses", FROM(HASWELL, BROADWELL), 0x0185, "itlb_misses.miss_causes_a_walk" },
	{ "iTLB-load-misses", ON_COVE, 0x0e11, "itlb_misses.walk_completed" },
	{ "iTLB-load-misses", ON_BIG, 0x0e85, "itlb_misses.walk_completed" },
	{ "iTLB-load-misses", ON_ATOM, 0x0481, "itlb.miss" },
	{ "iTLB-load-misses", ON_ZEN, 0xff85, "bp_l1_tlb_miss_l2_tlb_miss" },
};

static const char *const llc_names[] = { "LLC-loads", "LLC-load-misses", "LLC-stores",
					 "LLC-store-misses" };

/*
 * The values of the offcore MSR for the events in llc_names, in that order. The first row that
 * matches is used, and a row that lists models matches only those.
 */
static const struct {
	uint32_t uarchs;
	uint8_t models[5];
	uint64_t config, responses[4];
} llc_encodings[] = {
	{ ON(HASWELL), { 0 }, 0x01b7, { 0x10001, 0x3fb8400001, 0x10002, 0x3fb8400002 } },
	{ ON(BROADWELL), { 0 }, 0x01b7, { 0x10001, 0x1fbc000001, 0x10002, 0x1fbc000002 } },
	{ ON(SUNNY_COVE),
	  { 0x6a, 0x6c },
	  0x01b7,
	  { 0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x3f3fc00002 } },
	{ FROM(SKYLAKE, SUNNY_COVE),
	  { 0 },
	  0x01b7,
	  { 0x3fc0010001, 0x3ffc020001, 0x3fc0010002, 0x3ffc020002 } },
	{ ON_COVE,
	  { 0x8f, 0xcf, 0xad, 0xae },
	  0x012a,
	  { 0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x3f3fc00002 } },
	{ FROM(GOLDEN_COVE, REDWOOD_COVE),
	  { 0 },
	  0x012a,
	  { 0x10001, 0x3fbfc00001, 0x10002, 0x3fbfc00002 } },
	{ ON(LION_COVE),
	  { 0xc5, 0xc6 },
	  0x012a,
	  { 0x10001, 0xfe7f8000001, 0x10002, 0xfe7f8000002 } },
	{ ON(LION_COVE), { 0 }, 0x012a, { 0x10001, 0x9e7fa000001, 0x10002, 0x9e7fa000002 } },
	{ ON(GRACEMONT), { 0 }, 0x01b7, { 0x10001, 0x3f84400001, 0x10002, 0x3f84400002 } },
	{ ON(CRESTMONT), { 0 }, 0x01b7, { 0x10001, 0x3fbfc00001, 0x10002, 0x3fbfc00002 } },
	{ ON(SKYMONT), { 0xdd }, 0x01b7, { 0x10001, 0x33fbfc00001, 0x10002, 0x33fbfc00002 } },
	{ ON(SKYMONT), { 0 }, 0x01b7, { 0x10001, 0x13fbfc00001, 0x10002, 0x13fbfc00002 } },
};

const char *generic_name(size_t index, const char **description)
{
	if (index >= ARRAY_SIZE(names))
		return NULL;
	if (description)
		*description = names[index].description;
	return names[index].name;
}

static int index_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (same_name(names[i].name, name) || is_listed(names[i].aliases, ',', name))
			return (int)i;
	return -1;
}

const char *generic_canonical(const char *name)
{
	int index = index_of(name);

	return index < 0 ? NULL : names[index].name;
}

static bool find_llc(const struct cpu *cpu, const char *name, struct event *event)
{
	size_t which = 0;

	while (which < ARRAY_SIZE(llc_names) && strcmp(llc_names[which], name) != 0)
		which++;
	for (size_t i = 0; which < ARRAY_SIZE(llc_names) && i < ARRAY_SIZE(llc_encodings); i++) {
		const uint8_t *models = llc_encodings[i].models;

		if (!cpu_is(cpu, llc_encodings[i].uarchs) ||
		    (*models && !memchr(models, (int)cpu->model, sizeof(llc_encodings[i].models))))
			continue;
		event->config = llc_encodings[i].config;
		event->extra_value = llc_encodings[i].responses[which];
		event->has_extra = true;
		snprintf(event->native, sizeof(event->native), "offcore response: demand %s, %s",
			 which < 2 ? "data read" : "RFO", which % 2 ? "L3 miss" : "any response");
		return true;
	}
	return false;
}

int generic_find(const struct cpu *cpu, const char *name, struct event *event,
		 struct rawpmu_error *error)
{
	int index = index_of(name);
	const char *instead;

	if (index < 0)
		return -ENOENT;
	name = names[index].name;
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
		if (!cpu_is(cpu, encodings[i].uarchs) || strcmp(encodings[i].name, name) != 0)
			continue;
		event->config = encodings[i].config;
		copy_text(event->native, sizeof(event->native), encodings[i].native);
		return 0;
	}
	if (find_llc(cpu, name, event))
		return 0;
	instead = names[index].instead;
	if (!instead || (has_prefix(name, "LLC") && !cpu_is(cpu, ON_ZEN)))
		instead = "`rawpmu list` shows what it has";
	return fail(error, EOPNOTSUPP, "%s has no event for %s: %s", uarch_name(cpu->uarch), name,
		    instead);
}
