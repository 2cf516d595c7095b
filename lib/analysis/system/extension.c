// SPDX-License-Identifier: MIT
#include "analysis/system/extension.h"
#include "analysis/system/constants.h"
#include "analysis/system/kernel_events.h"
#include "common/events/generic.h"
#include "common/events/spec.h"
#include "common/events/terms.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CORE_TYPES "cpu_core,cpu_atom,cpu_lowpower"

/* An event as it was typed, taken apart. */
struct typed_event {
	char base[EVENT_NAME_SIZE]; /* without perf's modifiers */
	char pmu[EVENT_NAME_SIZE]; /* what stands before the first slash, if there is one */
	char bare[EVENT_NAME_SIZE]; /* NAME, where the base is NAME or cpu/NAME/ or the like */
	unsigned int modes, modifiers;
};

static bool is_model_specific(struct catalog *catalog, const char *name)
{
	const struct table_event *entry = table_find_event(catalog_table(catalog), name);

	return is_raw_encoding(name) || (entry && entry->scope == SCOPE_CORE);
}

/* In libpfm's spelling, :e and :I mean edge and invert, and :PS may be a unit mask. */
static bool is_libpfm_part(struct catalog *catalog, const char *text, const char *part)
{
	size_t length = strcspn(text, ":");
	char head[EVENT_NAME_SIZE], name[2 * EVENT_NAME_SIZE];

	if (strchr(text, '/') || !part[strspn(part, "uk")])
		return false;
	copy_text(head, length + 1, text);
	if (is_listed("e,i", ',', part))
		return text + length + 1 != part || is_model_specific(catalog, head);
	snprintf(name, sizeof(name), "%s.%s", head, part);
	return table_find_event(catalog_table(catalog), name);
}

static int cut_modifiers(struct catalog *catalog, struct typed_event *typed,
			 struct rawpmu_error *error)
{
	char *letters = typed->base + strlen(typed->base);

	while (letters > typed->base && !strchr(":/", letters[-1]))
		letters--;
	if (letters == typed->base || is_libpfm_part(catalog, typed->base, letters))
		return 0;
	if (!strcmp(letters, "h"))
		return fail(error, EOPNOTSUPP, "x86 has no hypervisor mode, so :h counts nothing");
	if (!strcmp(letters, "R"))
		return fail(error, EOPNOTSUPP, ":R is a retirement latency, which needs sampling");
	if (parse_perf_modifiers(letters, &typed->modes, &typed->modifiers))
		letters[letters[-1] == ':' ? -1 : 0] = 0;
	return 0;
}

static void find_bare_name(struct typed_event *typed)
{
	char copy[EVENT_NAME_SIZE], *rest = copy, *head, *terms;

	copy_text(copy, sizeof(copy), typed->base);
	head = next_part(&rest, '/');
	if (!rest) {
		copy_text(typed->bare, sizeof(typed->bare), head);
		return;
	}
	copy_text(typed->pmu, sizeof(typed->pmu), head);
	terms = next_part(&rest, '/');
	if (rest && !*rest && !strpbrk(terms, ",=") &&
	    is_listed("cpu,software,tool," CORE_TYPES, ',', head))
		copy_text(typed->bare, sizeof(typed->bare), terms);
}

/* Whether it is for another of the core types that are being counted, whose list will have it. */
static bool is_for_other_core(struct catalog *catalog, const struct typed_event *typed)
{
	const char *types = system_of(catalog)->core_types, *unit = typed->pmu;
	const struct table_event *entry;

	if (!catalog->lenient || !*types)
		return false;
	if (!is_listed(CORE_TYPES, ',', unit)) {
		entry = table_find_event(catalog_table(catalog), *typed->bare ? typed->bare : unit);
		unit = entry ? entry->unit : "";
	}
	return *unit && !same_name(unit, catalog->cpu.unit) && is_listed(types, ',', unit);
}

static int parse_as_core_event(struct catalog *catalog, const struct typed_event *typed,
			       unsigned int default_modes, struct event *event,
			       struct rawpmu_error *error)
{
	bool is_software = same_name(typed->pmu, "software") && *typed->bare;
	const char *base = is_software ? typed->bare : typed->base;
	char text[EVENT_NAME_SIZE + sizeof(":uk")];
	int result;

	snprintf(text, sizeof(text), "%s%s%s", base, typed->modes && !strchr(base, '/') ? ":" : "",
		 typed->modes ? modes_name(typed->modes) : "");
	result = core_event_parse(catalog, text, default_modes, event, error);
	if (!strcmp(event->name, text))
		*event->name = 0;
	return result;
}

/* These few names are cheap to recognise, and none of them is a core's event. */
static int parse_by_syntax(struct catalog *catalog, const struct typed_event *typed,
			   struct system_event *found, struct rawpmu_error *error)
{
	bool is_of_this_core = !is_listed(CORE_TYPES, ',', typed->pmu) ||
			       same_name(typed->pmu, catalog->cpu.unit);
	int result = parse_time_event(typed->bare, found);

	if (result == NOT_THIS_KIND)
		result = parse_breakpoint(typed->base, found, error);
	if (result == NOT_THIS_KIND && is_of_this_core)
		result = parse_cache_event(catalog, typed->bare, found, error);
	if (result == NOT_THIS_KIND && is_for_other_core(catalog, typed)) {
		found->source = FROM_OTHER_CORE;
		return 0;
	}
	return result;
}

/* Gives a better reason than the core's parser has, if there is one. Otherwise returns @refusal. */
static int explain_refusal(const struct catalog *catalog, const struct typed_event *typed,
			   int refusal, struct rawpmu_error *error)
{
	const char *core = catalog->cpu.hybrid ? catalog->cpu.unit : "cpu";
	char terms[EVENT_NAME_SIZE];

	if (is_host_constant(typed->bare))
		return fail(error, EOPNOTSUPP,
			    "it is a constant of the host, not a count: see lscpu");
	if (has_prefix(typed->pmu, "hwmon") || has_prefix(typed->pmu, "drm"))
		return fail(error, EOPNOTSUPP,
			    "it is a sensor or a statistic that perf reads from files");
	if (strchr(typed->pmu, ':'))
		return fail(error, EOPNOTSUPP,
			    "a name with a colon, such as a tracepoint's, takes no terms");
	if (refusal == -ENOENT && *typed->bare && !strchr(typed->bare, '.') &&
	    read_setting(terms, sizeof(terms), PMU_DIRECTORY "/%s/events/%s", core, typed->bare))
		return fail(error, EOPNOTSUPP, "only the kernel names it; its terms are %s/%s/",
			    core, terms);
	if (refusal == -EOPNOTSUPP && *typed->pmu && error && contains(error->text, ONLY_STAT) &&
	    !is_listed("cpu," CORE_TYPES, ',', typed->pmu))
		return fail(error, ENOENT, "the kernel has no PMU %s in " PMU_DIRECTORY,
			    typed->pmu);
	return refusal;
}

/* Whether EVENT:PART starts with an event of the core, and so has a unit mask that is misspelt. */
static bool starts_with_core_event(struct catalog *catalog, const char *text)
{
	const struct table *table = catalog_table(catalog);
	size_t length = strcspn(text, ":");
	char head[EVENT_NAME_SIZE];

	copy_text(head, length + 1, text);
	for_each_item(entry, table->events, table->event_count)
		if (has_prefix(entry->name, head) && strcspn(entry->name, ".") == length)
			return true;
	return false;
}

/* A core's event is looked for first, since it is the likeliest and its table is read anyway. */
static int find_event(struct catalog *catalog, const struct typed_event *typed,
		      unsigned int default_modes, struct system_event *found, struct event *event,
		      struct rawpmu_error *error)
{
	int result = parse_by_syntax(catalog, typed, found, error), refusal;
	struct rawpmu_error reason;

	if (result != NOT_THIS_KIND)
		return result;
	refusal = parse_as_core_event(catalog, typed, default_modes, event, error);
	if (!refusal || generic_canonical(typed->bare))
		return refusal ?: NOT_THIS_KIND;
	*event = (struct event){ 0 };
	if (refusal == -ENOENT && !starts_with_core_event(catalog, typed->base))
		result = parse_tracepoints(typed->base, found, &reason);
	if (result < 0)
		return fail(error, result == -E2BIG ? E2BIG : ENOENT,
			    "it is no event of %s, and %s", uarch_name(catalog->cpu.uarch),
			    reason.text);
	if (result == NOT_THIS_KIND)
		result = parse_pmu_event(catalog, typed->base, found, event->name, error);
	return result == NOT_THIS_KIND ? explain_refusal(catalog, typed, refusal, error) : result;
}

static int parse_any_event(struct catalog *catalog, const char *text, unsigned int default_modes,
			   struct event *event, struct rawpmu_error *error)
{
	struct system_event found = { .scale = 1, .is_named = catalog->lenient };
	struct typed_event typed = { 0 };
	int result;

	if (!copy_text(typed.base, sizeof(typed.base), text))
		return core_event_parse(catalog, text, default_modes, event, error);
	*event = (struct event){ 0 };
	result = cut_modifiers(catalog, &typed, error);
	find_bare_name(&typed);
	result = result ?: find_event(catalog, &typed, default_modes, &found, event, error);
	if (!result) {
		/* Most PMUs outside the cores refuse to leave a mode out. */
		bool has_modes = found.part_count && found.parts->type < PERF_TYPE_MAX;

		event->modes = typed.modes ?: has_modes ? default_modes : MODE_USER | MODE_KERNEL;
		result = system_adopt(system_of(catalog), &found, event, error);
	} else {
		free(found.parts);
	}
	if (result < 0 && error && !contains(error->text, typed.base))
		return fail(error, -result, "event '%s': %s", text, error->text);
	if (!*event->name)
		copy_text(event->name, sizeof(event->name), text);
	event->modifiers = typed.modifiers;
	return MIN(result, 0);
}

void system_init(struct system *system)
{
	*system = (struct system){ .extension = { parse_any_event, host_constant },
				   .pmu_directory = PMU_DIRECTORY,
				   .sockets_in_a_line = count_sockets() };
}
