// SPDX-License-Identifier: MIT
#include "common/metrics/builtin.h"
#include "common/support/text.h"

#include <stdio.h>

#define ANY (~0U)
#define SHARE "100%"
#define PER_THOUSAND(name, events, what) \
	{ name, ANY, "1000 * " events " / instructions", what " per thousand instructions", "" }
#define UOP_CACHE "Share of the front end's work that missed the micro-op cache"
#define MEMORY_STALLS "Share of cycles stalled with a load outstanding"
#define CYCLES "1cycles"
#define L1D_LATENCY "Core cycles for which a miss of the L1 data cache is outstanding, on average"
#define L2_LATENCY "Core cycles for which a load that missed the L2 is outstanding, on average"
#define LLC_LATENCY "Core cycles for which a load that missed the L3 is outstanding, on average"
#define PARALLEL "L1 data cache misses that are outstanding at once, while any is"
#define BYTES_FROM(level, uarchs, lines, where)       \
	{ "bytes-from-" level, uarchs, "64 * " lines, \
	  "Bytes of cache lines that came from " where, "1" UNIT_BYTES }
#define FROM_L2(uarchs, lines) BYTES_FROM("l2", uarchs, lines, "the L2 or beyond")
#define FROM_L3(uarchs, lines) BYTES_FROM("l3", uarchs, lines, "the L3 or beyond")
#define FROM_MEMORY(uarchs, lines) BYTES_FROM("memory", uarchs, lines, "memory")

/* Of the rows with one name, the first that matches the CPU is used. The last matches any. */
static const struct {
	const char *name;
	uint32_t uarchs;
	const char *formula, *description, *scale;
} builtins[] = {
	{ "ipc", ANY, "instructions / cycles", "Instructions per cycle", "" },
	{ "cpi", ANY, "cycles / instructions", "Cycles per instruction", "" },
	{ "frequency-ratio", ANY, "cycles / ref-cycles", "Core frequency over the nominal one",
	  "" },
	{ "branch-miss-ratio", ANY, "branch-misses / branches", "Share of branches mispredicted",
	  SHARE },
	{ "cache-miss-ratio", ANY, "cache-misses / cache-references",
	  "Share of requests that missed the last-level cache on Intel, and the L2 on AMD", SHARE },
	{ "l1d-miss-ratio", ON_ATOM, "mem_load_uops_retired.l1_miss / L1-dcache-loads",
	  "L1 data cache misses over loads", SHARE },
	{ "l1d-miss-ratio", ANY, "L1-dcache-load-misses / L1-dcache-loads",
	  "L1 data cache misses over loads", SHARE },
	{ "llc-miss-ratio", ANY, "LLC-load-misses / LLC-loads",
	  "Share of the loads that reached the last-level cache and missed it", SHARE },
	PER_THOUSAND("branch-mpki", "branch-misses", "Mispredictions"),
	PER_THOUSAND("cache-mpki", "cache-misses",
		     "Misses of Intel's last-level cache or AMD's L2"),
	PER_THOUSAND("l1d-mpki", "L1-dcache-load-misses", "L1 data cache misses"),
	PER_THOUSAND("llc-mpki", "LLC-load-misses", "Loads that missed the last-level cache"),
	PER_THOUSAND("icache-mpki", "L1-icache-load-misses", "L1 instruction cache misses"),
	PER_THOUSAND("dtlb-mpki", "dTLB-load-misses", "Data TLB misses"),
	PER_THOUSAND("itlb-mpki", "iTLB-load-misses", "Instruction TLB misses"),
	{ "uop-cache-miss-ratio", ON(ZEN2),
	  "de_dis_uops_from_decoder.decoder_dispatched / de_dis_uops_from_decoder", UOP_CACHE,
	  SHARE },
	{ "uop-cache-miss-ratio", ON_AMD,
	  "op_cache_hit_miss.miss / op_cache_hit_miss.all if has_event(op_cache_hit_miss.all) else "
	  "op_cache_hit_miss.op_cache_miss / op_cache_hit_miss.all_op_cache_accesses",
	  UOP_CACHE, SHARE },
	{ "uop-cache-miss-ratio", ANY, "idq.mite_uops / (idq.mite_uops + idq.dsb_uops)", UOP_CACHE,
	  SHARE },
	{ "frontend-stall-share", ANY, "stalled-cycles-frontend / cycles",
	  "Share of cycles in which the front end delivered nothing", SHARE },
	{ "backend-stall-share", ANY, "stalled-cycles-backend / cycles",
	  "Share of cycles in which nothing was executed", SHARE },
	{ "memory-stall-share", ON(HASWELL), "cycle_activity.stalls_ldm_pending / cycles",
	  MEMORY_STALLS, SHARE },
	{ "memory-stall-share", FROM(GOLDEN_COVE, PANTHER_COVE),
	  "exe_activity.bound_on_loads / cycles", MEMORY_STALLS, SHARE },
	{ "memory-stall-share", ON_ATOM, "ld_head.any_at_ret / cycles", MEMORY_STALLS, SHARE },
	{ "memory-stall-share", ON_AMD, "ex_no_retire.load_not_complete / cycles", MEMORY_STALLS,
	  SHARE },
	{ "memory-stall-share", ANY, "cycle_activity.stalls_mem_any / cycles", MEMORY_STALLS,
	  SHARE },

	{ "l1d-miss-latency", FROM(HASWELL, BROADWELL),
	  "L1-dcache-miss-cycles / (L1-dcache-fills + mem_load_uops_retired.hit_lfb)", L1D_LATENCY,
	  CYCLES },
	{ "l1d-miss-latency", FROM(SKYLAKE, SUNNY_COVE),
	  "L1-dcache-miss-cycles / (L1-dcache-fills + mem_load_retired.fb_hit)", L1D_LATENCY,
	  CYCLES },
	{ "l1d-miss-latency", ANY, "L1-dcache-miss-cycles / L1-dcache-fills", L1D_LATENCY, CYCLES },
	{ "l2-miss-latency", FROM(HASWELL, LION_COVE),
	  "offcore_requests_outstanding.demand_data_rd / offcore_requests.demand_data_rd",
	  L2_LATENCY, CYCLES },
	{ "l2-miss-latency", ANY, NO_EVENTS, L2_LATENCY, CYCLES },
	/* Of the Sunny Coves, only the servers have the first of these events. */
	{ "llc-miss-latency", FROM(SKYLAKE, LION_COVE),
	  "offcore_requests_outstanding.l3_miss_demand_data_rd / "
	  "offcore_requests.l3_miss_demand_data_rd "
	  "if has_event(offcore_requests_outstanding.l3_miss_demand_data_rd) else " NO_EVENTS,
	  LLC_LATENCY, CYCLES },
	{ "llc-miss-latency", ANY, NO_EVENTS, LLC_LATENCY, CYCLES },
	{ "misses-in-parallel", FROM(HASWELL, REDWOOD_COVE),
	  "L1-dcache-miss-cycles / l1d_pend_miss.pending_cycles", PARALLEL, "" },
	{ "misses-in-parallel", ON_BIG, "L1-dcache-miss-cycles / l1d_pending.load_cycles", PARALLEL,
	  "" },
	/* Zen 3 is left out: what a counter mask does to a merged pair is not in its table. */
	{ "misses-in-parallel", FROM(ZEN4, ZEN5),
	  "L1-dcache-miss-cycles / ls_alloc_mab_count:c\\=1", PARALLEL, "" },
	{ "misses-in-parallel", ANY, NO_EVENTS, PARALLEL, "" },
	FROM_L2(FROM(HASWELL, REDWOOD_COVE), "l1d.replacement"),
	FROM_L2(ON_BIG, "l1d.l1_replacement"),
	FROM_L2(FROM(ZEN3, ZEN5), "L1-dcache-fills"),
	FROM_L2(ANY, NO_EVENTS),
	FROM_L3(ON_BIG, "l2_lines_in.all"),
	/* The probes' own cost is taken off each count, so the difference can be below zero. */
	FROM_L3(ON(ZEN3), "max(L1-dcache-fills - ls_any_fills_from_sys.lcl_l2, 0)"),
	FROM_L3(FROM(ZEN4, ZEN5), "max(L1-dcache-fills - ls_any_fills_from_sys.local_l2, 0)"),
	FROM_L3(ANY, NO_EVENTS),
	FROM_MEMORY(ON_INTEL, "cache-misses"),
	FROM_MEMORY(ON(ZEN3), "ls_any_fills_from_sys:mem_io_local:mem_io_remote"),
	FROM_MEMORY(FROM(ZEN4, ZEN5), "ls_any_fills_from_sys.dram_io_all"),
	FROM_MEMORY(ANY, NO_EVENTS),
};

#define ON_METRICS FROM(SUNNY_COVE, PANTHER_COVE)
#define ON_LEVEL_2 FROM(GOLDEN_COVE, PANTHER_COVE)

/*
 * Formulas for the fields of PERF_METRICS, in issue slots. Bad speculation is the remainder, as in
 * Intel's own formula, because its event needs counter 0, which level 2 needs for mispredictions.
 */
static const struct {
	const char *name;
	uint32_t uarchs;
	const char *formula;
} topdown_fields[] = {
	{ "topdown-retiring", ON_METRICS, "uops_retired.slots" },
	{ "topdown-fe-bound", FROM(SUNNY_COVE, REDWOOD_COVE), "idq_uops_not_delivered.core" },
	{ "topdown-fe-bound", ON_METRICS, "idq_bubbles.core" },
	{ "topdown-be-bound", ON_METRICS, "topdown.backend_bound_slots" },
	{ "topdown-bad-spec", ON_METRICS,
	  "max(slots - topdown\\-retiring - topdown\\-fe\\-bound - topdown\\-be\\-bound, 0)" },
	{ "topdown-heavy-ops", ON_LEVEL_2, "uops_retired.heavy" },
	{ "topdown-br-mispredict", ON_LEVEL_2, "topdown.br_mispredict_slots" },
	{ "topdown-mem-bound", ON_LEVEL_2, "topdown.memory_bound_slots" },
	{ "topdown-fetch-lat", FROM(GOLDEN_COVE, REDWOOD_COVE),
	  "6 * idq_uops_not_delivered.cycles_0_uops_deliv.core" },
	{ "topdown-fetch-lat", ON_LEVEL_2, "idq_bubbles.fetch_latency * slots / cycles" },
};

bool same_metric_name(const char *a, const char *b)
{
	for (; *a; a++, b++)
		if (lower(*a) != lower(*b) &&
		    !((*a == '-' || *a == '_') && (*b == '-' || *b == '_')))
			return false;
	return !*b;
}

bool builtin_metric_at(const struct cpu *cpu, size_t index, struct table_metric *metric)
{
	const char *taken = "";

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (!cpu_is(cpu, builtins[i].uarchs) || same_name(builtins[i].name, taken))
			continue;
		taken = builtins[i].name;
		if (index--)
			continue;
		*metric = (struct table_metric){ builtins[i].name, builtins[i].formula,
						 builtins[i].description, "", builtins[i].scale };
		return true;
	}
	return false;
}

bool is_builtin_metric(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (same_metric_name(builtins[i].name, name))
			return true;
	return false;
}

bool is_bandwidth_metric(const char *name)
{
	return same_name(name, BANDWIDTH_GROUP) || same_metric_name(name, READ_BANDWIDTH) ||
	       same_metric_name(name, WRITE_BANDWIDTH);
}

bool metric_lookup(struct catalog *catalog, const char *name, bool table_first,
		   struct table_metric *metric)
{
	const struct table *table =
		table_first || !is_builtin_metric(name) ? catalog_table(catalog) : NULL;

	for (size_t i = 0; table && i < table->metric_count; i++) {
		*metric = table->metrics[i];
		if (same_metric_name(metric->name, name))
			return true;
	}
	for (size_t i = 0; builtin_metric_at(&catalog->cpu, i, metric); i++)
		if (same_metric_name(metric->name, name))
			return true;
	/* Intel's newer tables call tma_dram_bound tma_l3_miss_bound. */
	return same_metric_name(name, "tma_dram_bound") &&
	       metric_lookup(catalog, "tma_l3_miss_bound", true, metric);
}

const char *topdown_formula(const struct cpu *cpu, const char *name)
{
	char wrapped[64]; /* the tables' spelling, such as cpu_core/topdown-retiring/ */

	for (size_t i = 0; i < ARRAY_SIZE(topdown_fields); i++) {
		snprintf(wrapped, sizeof(wrapped), "%s/%s/", cpu->unit, topdown_fields[i].name);
		if (cpu_is(cpu, topdown_fields[i].uarchs) &&
		    (same_name(name, topdown_fields[i].name) || same_name(name, wrapped)))
			return topdown_fields[i].formula;
	}
	return NULL;
}
