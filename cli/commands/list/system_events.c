// SPDX-License-Identifier: MIT
#include "commands/list/system_events.h"
#include "analysis/system/kernel_events.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

#include <glob.h>

struct entry {
	const char *name, *description, *pmu, *terms;
	const struct system_part *part; /* its encoding, if that is known */
	const char *reason;
};

static void list_entry(struct listing *l, struct entry entry)
{
	SCOPED_TEXT(aside, entry.terms ? format_text("%s/%s/", entry.pmu, entry.terms) :
					 format_text("%s", entry.pmu));

	if (!is_wanted(l, entry.name, entry.description, entry.pmu))
		return;
	start_entry(l, entry.name, aside, entry.description, entry.reason);
	if (!l->json)
		return;
	json_string(l->json, "pmu", entry.pmu);
	json_string(l->json, "terms", entry.terms);
	json_hex(l->json, "config", entry.part ? entry.part->configs[0] : 0, entry.part);
	json_hex(l->json, "config1", entry.part ? entry.part->configs[1] : 0, entry.part);
	json_close(l->json);
}

static void list_software_and_times(struct listing *l)
{
	const char *names, *description;

	for (size_t i = 0; (names = software_event_names(i)); i++) {
		SCOPED_TEXT(name, format_text("%.*s", (int)strcspn(names, ","), names));

		list_entry(l, (struct entry){ name, "", .pmu = "software" });
	}
	for (size_t i = 0; (names = time_event_name(i, &description)); i++)
		list_entry(l, (struct entry){ names, description, .pmu = "tool" });
}

static void list_named_by_kernel(struct listing *l, const struct pmu *pmu)
{
	SCOPED_TEXT(kind, format_text("%.*s", (int)pmu_kind_length(pmu->name), pmu->name));
	SCOPED_TEXT(pattern, format_text("%s/events/*", pmu->path));
	glob_t files = { 0 };

	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *alias_name = strrchr(files.gl_pathv[i], '/') + 1;
		SCOPED_TEXT(name, format_text("%s/%s/", kind, alias_name));
		struct pmu_alias alias;

		if (pmu_find_alias(pmu, alias_name, &alias))
			list_entry(l, (struct entry){ name, "", kind, .terms = alias.terms });
	}
	globfree(&files);
}

/* An event whose PMU this host lacks is shown only to someone who searches for it. */
static void list_uncore_entry(struct listing *l, const struct uncore_entry *uncore)
{
	SCOPED_TEXT(name, make_lower(format_text("%s", uncore->name)));
	struct entry entry = { name, uncore->description, uncore->pmu,
			       .terms = uncore->alias.terms };
	struct rawpmu_error error;
	struct system_part part;

	if (l->system.pmu_directory && is_wanted(l, name, entry.description, entry.pmu)) {
		if (encode_uncore_entry(&l->catalog, uncore, &part, &error))
			entry.reason = error.text;
		else
			entry.part = &part;
	}
	if (!entry.reason || *l->pattern)
		list_entry(l, entry);
}

static void list_tracepoints(struct listing *l)
{
	struct system_event found = { 0 };
	struct rawpmu_error error;

	if (parse_tracepoints("*:*", &found, &error))
		warn("no tracepoint is listed: %s", error.text);
	for_each_item(part, found.parts, found.part_count)
		list_entry(l, (struct entry){ part->name, "", "tracepoint", .part = part });
	free(found.parts);
}

static void list_all(struct listing *l)
{
	struct system *system = &l->system;
	struct rawpmu_error error;

	l->catalog.extension = &system->extension;
	if (system_read_pmus(system, &error))
		die_of(&error);
	list_software_and_times(l);
	for_each_item(pmu, system->pmus.pmus, system->pmus.count)
		if (pmu == system->pmus.pmus || !pmus_are_of_one_kind(pmu->name, pmu[-1].name))
			list_named_by_kernel(l, pmu);
	if (system->pmu_directory && strchr(l->pattern, ':'))
		list_tracepoints(l);
	uncore_table_load(&system->uncore, &l->catalog.cpu);
	for_each_item(entry, system->uncore.entries, system->uncore.count)
		list_uncore_entry(l, entry);
}

void list_system_events(struct listing *l, bool is_first_type)
{
	start_section(l, "stat_events", "Uncore and other events that only `rawpmu stat` counts");
	if (is_first_type)
		list_all(l);
	end_section(l);
}
