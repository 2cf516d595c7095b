// SPDX-License-Identifier: MIT
#include "common/events/presets.h"
#include "common/events/generic.h"
#include "common/events/spec.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

#define L1D_MISSES "L1-dcache-load-misses|mem_load_uops_retired.l1_miss"

static const struct preset presets[] = {
	{ "@default", "Cycles, instructions, cache misses and mispredictions",
	  "cycles,instructions,cache-misses,branch-misses", NULL },
	{ "@cache", "Accesses and misses, from the L1 data cache outwards",
	  "cycles,instructions,L1-dcache-loads," L1D_MISSES ",cache-references,cache-misses,"
	  "LLC-load-misses|dram-fills,LLC-loads,dTLB-load-misses",
	  NULL },
	{ "@branch", "Branches, mispredictions and other restarts of the pipeline",
	  "cycles,instructions,branches,branch-misses,baclears.any|bp_de_redirect,"
	  "machine_clears.count|machine_clears.any",
	  NULL },
	{ "@frontend", "Instruction cache, instruction TLB and micro-op cache",
	  "cycles,instructions,L1-icache-load-misses,iTLB-load-misses,"
	  "idq.mite_uops|op_cache_hit_miss.op_cache_miss|op_cache_hit_miss.miss,"
	  "idq.dsb_uops|op_cache_hit_miss.all_op_cache_accesses|op_cache_hit_miss.all,"
	  "stalled-cycles-frontend",
	  NULL },
	{ "@memory", "Lines that came from another core's cache or from a remote node",
	  "cycles,instructions,"
	  "mem_load_l3_hit_retired.xsnp_hitm|mem_load_l3_hit_retired.xsnp_fwd|"
	  "mem_load_uops_l3_hit_retired.xsnp_hitm|mem_load_uops_retired.hitm|cache-to-cache-fills,"
	  "mem_load_l3_miss_retired.remote_dram|mem_load_uops_l3_miss_retired.remote_dram|"
	  "mem_load_uops_l3_miss_retired.remote_dram_or_nofwd|remote-dram-fills," L1D_MISSES ","
	  "mem_load_l3_miss_retired.remote_hitm|mem_load_uops_l3_miss_retired.remote_hitm|"
	  "mem_load_uops_l3_miss_retired.remote_fwd_hitm,cache-misses,dTLB-load-misses",
	  NULL },
	/* Before Golden Cove, the latency is also divided among the loads that joined a miss. */
	{ "@latency", "How long misses take, how many overlap, and the bytes from each level",
	  "cycles,instructions,L1-dcache-miss-cycles,L1-dcache-fills,"
	  "mem_load_completed.l1_miss_any|l1d_miss.load|mem_load_retired.fb_hit|"
	  "mem_load_uops_retired.hit_lfb,"
	  "l1d_pend_miss.pending_cycles|l1d_pending.load_cycles|ls_alloc_mab_count:c=1,"
	  "ls_any_fills_from_sys.dram_io_all|ls_any_fills_from_sys:mem_io_local:mem_io_remote|"
	  "cache-misses,"
	  "l1d.l1_replacement|l1d.replacement,"
	  "l2_lines_in.all|ls_any_fills_from_sys.local_l2|ls_any_fills_from_sys.lcl_l2,"
	  "offcore_requests.demand_data_rd,offcore_requests_outstanding.demand_data_rd,"
	  "offcore_requests.l3_miss_demand_data_rd,"
	  "offcore_requests_outstanding.l3_miss_demand_data_rd",
	  "L1-dcache-miss-cycles" },
	{ "@tail", "One event for each common cause of a slow pass",
	  "cycles,instructions," L1D_MISSES "|cache-misses,branch-misses,"
	  "L1-icache-load-misses,cycles:k,ref-cycles,dTLB-load-misses,cache-misses,"
	  "iTLB-load-misses",
	  NULL },
};

const struct preset *preset_at(size_t index)
{
	return index < ARRAY_SIZE(presets) ? &presets[index] : NULL;
}

/* Adds the first event of "A|B|C" that the CPU has, unless the list holds it already. */
static int add_first_known(struct catalog *catalog, char *choices, unsigned int modes,
			   struct event_list *list, struct rawpmu_error *error)
{
	struct event event;

	while (choices) {
		if (core_event_parse(catalog, strsep(&choices, "|"), modes, &event, NULL) ||
		    !event_is_hardware(&event))
			continue;
		if (event_find_same(list->events, list->count, &event, false) >= 0)
			return 0;
		event.preset = list->serial;
		return event_list_add(list, &event, error);
	}
	return 0;
}

static int refuse_unknown(const char *name, struct rawpmu_error *error)
{
	SCOPED_BUFFER(names);

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		buffer_add_item(&names, presets[i].name);
	return fail(error, ENOENT, "unknown preset '%s'; the presets are %s", name,
		    buffer_text(&names));
}

int preset_expand(struct catalog *catalog, const char *name, unsigned int modes,
		  struct event_list *list, struct rawpmu_error *error)
{
	const struct preset *preset;
	size_t first = list->count;
	char *events;
	int result = 0;

	for (size_t i = 0; (preset = preset_at(i)); i++)
		if (same_name(name, preset->name))
			break;
	if (!preset)
		return refuse_unknown(name, error);
	events = strdup(preset->events);
	if (!events)
		return out_of_memory(error);
	list->serial++;
	for (char *rest = events; rest && !result;)
		result = add_first_known(catalog, strsep(&rest, ","), modes, list, error);
	free(events);
	if (preset->essential &&
	    generic_find(&catalog->cpu, preset->essential, &(struct event){ 0 }, NULL))
		for (size_t i = first; i < list->count; i++)
			list->events[i].preset_lacks = preset->essential;
	return result;
}
