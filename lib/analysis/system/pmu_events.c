// SPDX-License-Identifier: MIT
#include "analysis/system/pmu_events.h"
#include "common/events/terms.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <stdio.h>

enum { TERMS_SIZE = 2 * EVENT_NAME_SIZE };

/* One event on one PMU. */
struct encoding {
	struct catalog *catalog;
	const struct pmu *pmu;
	struct system_part part;
	struct pmu_alias alias; /* Its terms are empty if the event has no name. */
	char *name; /* for the value of name= */
};

static struct encoding new_encoding(struct catalog *catalog, const struct pmu *pmu, char *name)
{
	struct encoding e = { catalog, pmu, .alias.scale = 1, .name = name };

	copy_text(e.part.name, sizeof(e.part.name), pmu->name);
	e.part.type = pmu->type;
	e.part.cpumask = pmu->cpumask;
	return e;
}

static bool find_alias(struct catalog *catalog, const struct pmu *pmu, const char *name,
		       struct pmu_alias *alias)
{
	struct uncore_table *table = &system_of(catalog)->uncore;
	const struct uncore_entry *entry;

	if (pmu_find_alias(pmu, name, alias))
		return true;
	if (!pmu->cpumask)
		return false;
	uncore_table_load(table, &catalog->cpu);
	entry = uncore_table_find(table, name, pmu);
	if (entry)
		*alias = entry->alias;
	return entry;
}

static int apply_term(struct encoding *e, char *term, struct rawpmu_error *error)
{
	char *key = make_lower(next_part(&term, '=')), *text = term ? trim(term) : NULL;
	uint64_t value = 1;

	if (text && same_name(key, "name")) {
		copy_text(e->name, EVENT_NAME_SIZE, unquote(text));
		return *e->name ? 0 : fail(error, EINVAL, "name= is empty");
	}
	if (!*key || same_name(key, "period"))
		return 0;
	if (!text && is_raw_encoding(key) && parse_unsigned(key + 1, 16, &value))
		return pmu_set_field(e->pmu, "config", value, e->part.configs, error);
	if (text && same_name(key, "event") && !is_digit(*text))
		return fail(error, ENOENT, "%s has no event '%s'", e->pmu->name, text);
	if (text && !parse_unsigned(text, 0, &value))
		return fail(error, EINVAL,
			    "%s needs a decimal or 0x number of at most 64 bits, not '%s'", key,
			    text);
	return pmu_set_field(e->pmu, key, value, e->part.configs, error);
}

static int apply_terms(struct encoding *e, const char *terms, struct rawpmu_error *error)
{
	char copy[TERMS_SIZE], *rest = copy;
	int result = 0;

	copy_text(copy, sizeof(copy), terms);
	while (rest && !result)
		result = apply_term(e, next_part(&rest, ','), error);
	return result;
}

/* One of @terms may be an event's name. The others then override its terms, wherever they stand. */
static int encode(struct encoding *e, const char *terms, struct rawpmu_error *error)
{
	char copy[TERMS_SIZE], others[TERMS_SIZE] = "", *rest = copy;
	size_t length = 0;

	copy_text(copy, sizeof(copy), terms);
	while (rest) {
		char *term = next_part(&rest, ',');
		const char *name = term + (has_prefix(term, "event=") ? strlen("event=") : 0);
		struct pmu_alias alias;

		if (strchr(name, '=') || is_digit(*name) ||
		    !find_alias(e->catalog, e->pmu, name, &alias))
			length += (size_t)snprintf(others + length, sizeof(others) - length, "%s%s",
						   length ? "," : "", term);
		else if (*e->alias.terms)
			return fail(error, EINVAL, "'%s' is a second event in one item", name);
		else
			e->alias = alias;
	}
	return apply_terms(e, e->alias.terms, error) ?: apply_terms(e, others, error);
}

static int add_part(struct system_event *found, const struct encoding *e,
		    struct rawpmu_error *error)
{
	if (found->part_count && !pmus_are_of_one_kind(found->parts->name, e->part.name))
		return fail(
			error, EINVAL,
			"both %s and %s have it, and their counts do not add up: name one, as in "
			"PMU/EVENT/",
			found->parts->name, e->part.name);
	found->scale = e->alias.scale;
	copy_text(found->unit, sizeof(found->unit), e->alias.unit);
	return array_push(found->parts, found->part_count, e->part) ? 0 : out_of_memory(error);
}

static int refuse_absent_pmu(const struct catalog *catalog, const char *pmu,
			     struct rawpmu_error *error)
{
	const char *cure =
		"try `sudo modprobe intel_uncore`, or a kernel that is newer than the CPU";

	if (!system_of(catalog)->pmu_directory)
		return fail(error, ENODEV, "it needs the PMU %s, which only the host itself shows",
			    pmu);
	if (cpu_is(&catalog->cpu, ON_AMD))
		cure = has_prefix(pmu, "amd_umc") ?
			       "try `sudo modprobe amd_uncore`, with Linux 6.7 or later" :
			       "try `sudo modprobe amd_uncore`";
	if (catalog->cpu.hypervisor && !catalog->cpu.emulated)
		cure = "a virtual machine has no uncore PMUs";
	return fail(error, ENODEV, "the kernel has no PMU %s: %s", pmu, cure);
}

/* Adds a part for each PMU that @pattern names. A wildcard may match some that lack the event. */
static int encode_for_pmus(struct catalog *catalog, const char *pattern, const char *terms,
			   struct system_event *found, char *name, struct rawpmu_error *error)
{
	const struct pmu_list *list = &system_of(catalog)->pmus;
	int result = NOT_THIS_KIND;

	for_each_item(pmu, list->pmus, list->count) {
		struct encoding e = new_encoding(catalog, pmu, name);

		if (!pmu_matches(pmu, pattern))
			continue;
		result = encode(&e, terms, error) ?: add_part(found, &e, error);
		if (result && !(result == -ENOENT && strpbrk(pattern, "*?[")))
			return result;
	}
	return found->part_count ? 0 : result;
}

/* Adds a part for each PMU that has an event called @alias. */
static int encode_by_name(struct catalog *catalog, const char *alias, const char *more_terms,
			  struct system_event *found, char *name, struct rawpmu_error *error)
{
	struct system *system = system_of(catalog);
	const struct uncore_entry *entry;
	char terms[TERMS_SIZE];

	snprintf(terms, sizeof(terms), "%s,%s", alias, more_terms);
	for_each_item(pmu, system->pmus.pmus, system->pmus.count) {
		struct encoding e = new_encoding(catalog, pmu, name);
		int result;

		if (!find_alias(catalog, pmu, alias, &(struct pmu_alias){ 0 }))
			continue;
		result = encode(&e, terms, error) ?: add_part(found, &e, error);
		if (result)
			return result;
	}
	if (found->part_count)
		return 0;
	uncore_table_load(&system->uncore, &catalog->cpu);
	entry = uncore_table_find(&system->uncore, alias, NULL);
	return entry ? refuse_absent_pmu(catalog, entry->pmu, error) : NOT_THIS_KIND;
}

int parse_pmu_event(struct catalog *catalog, const char *text, struct system_event *found,
		    char name[EVENT_NAME_SIZE], struct rawpmu_error *error)
{
	char copy[EVENT_NAME_SIZE], *rest = copy, *head, *terms = NULL;
	int result = system_read_pmus(system_of(catalog), error);

	copy_text(copy, sizeof(copy), text);
	head = next_part(&rest, '/');
	if (rest) {
		terms = next_part(&rest, '/');
		if (!rest || *rest)
			return NOT_THIS_KIND;
	}
	if (result)
		return result;
	found->source = FROM_PMUS;
	result = terms ? encode_for_pmus(catalog, head, terms, found, name, error) : NOT_THIS_KIND;
	if (result == NOT_THIS_KIND)
		result = encode_by_name(catalog, head, terms ?: "", found, name, error);
	if (result == NOT_THIS_KIND && terms &&
	    (has_prefix(head, "uncore_") || has_prefix(head, "amd_")))
		return refuse_absent_pmu(catalog, head, error);
	return result;
}

int encode_uncore_entry(struct catalog *catalog, const struct uncore_entry *entry,
			struct system_part *part, struct rawpmu_error *error)
{
	struct system *system = system_of(catalog);
	char name[EVENT_NAME_SIZE];
	int result = system_read_pmus(system, error);

	for (size_t i = 0; !result && i < system->pmus.count; i++) {
		struct encoding e = new_encoding(catalog, &system->pmus.pmus[i], name);

		if (!pmu_matches(e.pmu, entry->pmu))
			continue;
		result = apply_terms(&e, entry->alias.terms, error);
		*part = e.part;
		return result;
	}
	return result ?: refuse_absent_pmu(catalog, entry->pmu, error);
}
