// SPDX-License-Identifier: MIT
#include "common/events/catalog.h"
#include "common/events/cache_names.h"
#include "common/events/generic.h"
#include "common/events/rules.h"
#include "common/support/suggest.h"
#include "common/support/text.h"

#include <linux/perf_event.h>
#include <string.h>

/* Events that Intel renamed between models. Each name is suggested when the other is unknown. */
static const char *const renamed[][2] = {
	{ "uops_retired.retire_slots", "uops_retired.slots" },
	{ "idq_uops_not_delivered.core", "idq_bubbles.core" },
	{ "mem_load_uops_retired.l1_miss", "mem_load_retired.l1_miss" },
	{ "mem_load_uops_retired.l3_miss", "mem_load_retired.l3_miss" },
	{ "mem_load_l3_hit_retired.xsnp_hitm", "mem_load_l3_hit_retired.xsnp_fwd" },
	{ "l1d.replacement", "l1d.l1_replacement" },
};

/* libpfm's and PAPI's names for the architectural events. */
static const char *const foreign_names[][2] = {
	{ "unhalted_core_cycles", "cycles" },
	{ "instruction_retired", "instructions" },
	{ "instructions_retired", "instructions" },
	{ "unhalted_reference_cycles", "ref-cycles" },
	{ "branch_instructions_retired", "branches" },
	{ "mispredicted_branch_retired", "branch-misses" },
	{ "llc_references", "cache-references" },
	{ "llc_misses", "cache-misses" },
	{ "retired_instructions", "instructions" },
	{ "cycles_not_in_halt", "cycles" },
};

static const char *const software_names[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = "cpu-clock",
	[PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
	[PERF_COUNT_SW_PAGE_FAULTS] = "page-faults,faults",
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = "context-switches,cs",
	[PERF_COUNT_SW_CPU_MIGRATIONS] = "cpu-migrations,migrations",
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = "minor-faults",
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "major-faults",
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = "alignment-faults",
	[PERF_COUNT_SW_EMULATION_FAULTS] = "emulation-faults",
	[PERF_COUNT_SW_DUMMY] = "dummy",
	[PERF_COUNT_SW_BPF_OUTPUT] = "bpf-output",
	[SOFTWARE_CGROUP_SWITCHES] = "cgroup-switches",
};

const char *software_event_names(size_t index)
{
	return index < ARRAY_SIZE(software_names) ? software_names[index] : NULL;
}

static int software_number(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(software_names); i++)
		if (is_listed(software_names[i], ',', name))
			return (int)i;
	return -1;
}

bool is_software_name(const char *name)
{
	return software_number(name) >= 0;
}

int catalog_check_generic(const struct cpu *cpu, const char *name, struct rawpmu_error *error)
{
	struct event event = { 0 };
	int result = generic_find(cpu, name, &event, error);
	struct rawpmu_error reason;

	if (!result && event_apply_rules(cpu, &event, &reason))
		return fail(error, EOPNOTSUPP, "%s: %s", name, reason.text);
	return result;
}

/* Returns the config for a software event, or for a generic one that @cpu lacks; otherwise 0. */
static uint64_t lenient_config(const struct cpu *cpu, const char *name)
{
	const char *generic = generic_canonical(name);
	size_t index = 0;

	if (is_software_name(name))
		return CONFIG_SOFTWARE | software_number(name);
	if (!generic || !catalog_check_generic(cpu, name, NULL))
		return 0;
	while (generic_name(index, NULL) != generic)
		index++;
	return CONFIG_UNSUPPORTED | index;
}

void catalog_init(struct catalog *catalog, const struct cpu *cpu)
{
	*catalog = (struct catalog){ .cpu = *cpu };
}

void catalog_free(struct catalog *catalog)
{
	table_free(&catalog->table);
	catalog->table_tried = false;
	catalog->problem.code = 0;
}

const struct table *catalog_table(struct catalog *catalog)
{
	if (!catalog->table_tried)
		table_load(&catalog->table, &catalog->cpu, &catalog->problem);
	catalog->table_tried = true;
	return &catalog->table;
}

static uint32_t counters_of(const struct cpu *cpu, const struct table_event *entry, uint64_t config)
{
	/* Up to Skylake the tables describe a core with SMT on, which has half the counters. */
	if (!entry->counters || (entry->counters == 0xf && cpu_is(cpu, FROM(HASWELL, SKYLAKE))))
		return counters_by_rule(cpu, config);
	/* Arctic Wolf ties each extra MSR to one counter, which its table cannot express. */
	if (cpu->uarch == UARCH_ARCTIC_WOLF)
		return entry->counters & counters_by_rule(cpu, config);
	return entry->counters;
}

void catalog_encode(const struct cpu *cpu, const struct table_event *entry, struct event *event)
{
	event->config = entry->config | (uint64_t)entry->any_thread << 21;
	event->extra_value = entry->extra_value;
	event->has_extra = entry->extra_msrs[0];
	copy_text(event->native, sizeof(event->native), entry->name);
	make_lower(event->native);

	/* As in perf, instructions and cycles get configs that programmable counters know too. */
	if (entry->fixed == 0 && same_name(entry->name, "inst_retired.any"))
		event->config = CONFIG_INSTRUCTIONS;
	if (entry->fixed == 1 && !entry->any_thread)
		event->config = CONFIG_CYCLES_INTEL;

	event->way_count = 0;
	for (size_t i = 0; entry->fixed < 0 && i < MAX_WAYS && (!i || entry->extra_msrs[i]); i++) {
		uint64_t config = event->config;

		/* Each further MSR goes with the second event code, or the next unit-mask bit. */
		if (i && entry->second_code)
			config = (config & ~0xffULL) | entry->second_code;
		else
			config = (config & ~0xff00ULL) | ((config & 0xff00) << i & 0xff00);
		event->ways[event->way_count++] = (struct way){ config, entry->extra_msrs[i],
								counters_of(cpu, entry, config) };
	}
}

static void suggest_names(const struct table *table, struct suggestions *suggestions)
{
	const char *name;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(renamed); i++) {
		const struct table_event *other = table_find_event(table, renamed[i / 2][!(i % 2)]);

		if (same_name(suggestions->typed, renamed[i / 2][i % 2]) && other &&
		    other->scope == SCOPE_CORE) {
			suggestions->best[0] = other->name;
			return;
		}
	}
	for (size_t i = 0; (name = generic_name(i, NULL)); i++)
		suggest(suggestions, name);
	for (size_t i = 0; i < table->event_count; i++)
		if (table->events[i].scope == SCOPE_CORE && !table->events[i].deprecated)
			suggest(suggestions, table->events[i].name);
}

static int refuse_unknown(struct catalog *catalog, const char *name, struct rawpmu_error *error)
{
	struct suggestions suggestions = { .typed = name };
	SCOPED_BUFFER(hint);

	if (is_software_name(name))
		return fail(error, EOPNOTSUPP,
			    "%s is a software event, which no counter counts; a "
			    "span's flags report faults, switches and migrations",
			    name);
	if (has_prefix(name, "topdown-"))
		return fail(error, EOPNOTSUPP,
			    "%s comes from PERF_METRICS, which says nothing of a "
			    "short region; use the metric topdown",
			    name);
	if (has_prefix(name, "L2-"))
		return fail(error, EOPNOTSUPP,
			    "to perf, %s is an event of the last-level cache: write LLC for L2, or "
			    "find the L2's own events with `rawpmu list l2`",
			    name);
	suggest_names(&catalog->table, &suggestions);
	if (!buffer_add_suggestions(&hint, &suggestions) && !catalog->problem.code)
		buffer_add(&hint, "; `rawpmu list` shows the names");
	/* Suggestions are in lower case, except for generic names such as LLC-loads. */
	if (hint.length && suggestions.best[0] && !strchr(suggestions.best[0], '-'))
		make_lower(hint.bytes);
	if (catalog->problem.code)
		buffer_add(&hint, "%s Only built-in names and raw encodings work, because %s",
			   hint.length ? "" : ".", catalog->problem.text);
	return fail(error, ENOENT, "unknown event '%s' on %s%s", name,
		    uarch_name(catalog->cpu.uarch), buffer_text(&hint));
}

int catalog_find(struct catalog *catalog, const char *name, struct event *event,
		 struct rawpmu_error *error)
{
	const struct table_event *entry;
	struct cache_name cache;

	for (size_t i = 0; i < ARRAY_SIZE(foreign_names); i++)
		if (same_name(name, foreign_names[i][0]))
			name = foreign_names[i][1];
	if (!generic_canonical(name) && cache_name_parse(name, &cache)) {
		if (!generic_canonical(cache.usual))
			return fail(error, EOPNOTSUPP,
				    "only the kernel has an encoding for %s: " ONLY_STAT, name);
		name = cache.usual;
	}
	if (catalog->lenient && (event->config = lenient_config(&catalog->cpu, name)))
		return 0;
	if (generic_canonical(name))
		return generic_find(&catalog->cpu, name, event, error);

	entry = table_find_event(catalog_table(catalog), name);
	if (entry && entry->flaw)
		return fail(error, EOPNOTSUPP,
			    "%s would count something else, because Linux's table %s; write the "
			    "vendor's encoding as cpu/event=...,umask=.../",
			    name, entry->flaw);
	if (entry && entry->scope == SCOPE_CORE) {
		catalog_encode(&catalog->cpu, entry, event);
		return 0;
	}
	/* Finding the reason is slow, so it is skipped for a caller that does not want one. */
	if (!error)
		return -ENOENT;
	if (!entry) {
		table_load_uncore(&catalog->table, &catalog->cpu);
		entry = table_find_event(&catalog->table, name);
	}
	if (entry && entry->scope == SCOPE_OTHER_CORE)
		return fail(error, EOPNOTSUPP,
			    "%s exists only on another core type (%s), and CPU %d is %s (%s)", name,
			    entry->unit, catalog->cpu.number, uarch_name(catalog->cpu.uarch),
			    catalog->cpu.unit);
	if (entry || has_prefix(name, "unc_"))
		return fail(error, EOPNOTSUPP,
			    "%s is an uncore event: it belongs to the whole socket, "
			    "so " ONLY_STAT,
			    name);
	return refuse_unknown(catalog, name, error);
}
