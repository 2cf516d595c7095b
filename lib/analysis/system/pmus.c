// SPDX-License-Identifier: MIT
#include "analysis/system/pmus.h"
#include "common/events/event.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

enum { PAGE_BYTES = 4096 }; /* the most that a file of sysfs holds */

static const char *const config_names[PMU_CONFIGS] = { "config", "config1", "config2" };

static bool is_core_pmu(const char *name)
{
	return same_name(name, "cpu") || has_prefix(name, "cpu_");
}

static int add_pmu(struct pmu_list *list, const char *directory, const char *name,
		   struct rawpmu_error *error)
{
	char line[PAGE_BYTES];
	struct pmu pmu = { 0 };
	bool is_shared;
	uint64_t type;

	if (is_core_pmu(name) || !read_setting(line, sizeof(line), "%s/%s/type", directory, name) ||
	    !parse_unsigned(line, 10, &type))
		return 0;
	if (asprintf(&pmu.path, "%s/%s", directory, name) < 0)
		return out_of_memory(error);
	pmu.name = strrchr(pmu.path, '/') + 1;
	pmu.type = (uint32_t)type;
	is_shared = read_setting(line, sizeof(line), "%s/cpumask", pmu.path);
	if ((!is_shared || (pmu.cpumask = strdup(line))) &&
	    array_push(list->pmus, list->count, pmu))
		return 0;
	free(pmu.cpumask);
	free(pmu.path);
	return out_of_memory(error);
}

int pmu_list_read(struct pmu_list *list, const char *directory, struct rawpmu_error *error)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, NULL, versionsort), result = 0;

	if (count < 0) /* A kernel without perf has no such folder. */
		return 0;
	for (int i = 0; i < count; i++) {
		result = result ?: add_pmu(list, directory, entries[i]->d_name, error);
		free(entries[i]);
	}
	free(entries);
	return result;
}

void pmu_list_free(struct pmu_list *list)
{
	for_each_item(pmu, list->pmus, list->count) {
		free(pmu->path);
		free(pmu->cpumask);
	}
	free(list->pmus);
	*list = (struct pmu_list){ 0 };
}

static const char *without_uncore(const char *name)
{
	return name + (has_prefix(name, "uncore_") ? strlen("uncore_") : 0);
}

size_t pmu_kind_length(const char *name)
{
	const char *last = strrchr(name, '_');
	uint64_t number;

	return last && parse_unsigned(last + 1, 10, &number) ? (size_t)(last - name) : strlen(name);
}

bool pmus_are_of_one_kind(const char *a, const char *b)
{
	return pmu_kind_length(a) == pmu_kind_length(b) && !strncmp(a, b, pmu_kind_length(a));
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	const char *name = without_uncore(pmu->name);

	pattern = without_uncore(pattern);
	return (has_prefix(name, pattern) && pmu_kind_length(name) == strlen(pattern)) ||
	       !fnmatch(pattern, name, FNM_CASEFOLD);
}

bool pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *alias)
{
	char lowered[EVENT_NAME_SIZE], scale[64];
	const char *end;

	copy_text(lowered, sizeof(lowered), name);
	make_lower(lowered);
	/* A name with a dot is a file beside an event's, such as its scale. */
	if (!*name || strchr(name, '.') ||
	    !read_setting(alias->terms, sizeof(alias->terms), "%s/events/%s", pmu->path, lowered))
		return false;
	read_setting(alias->unit, sizeof(alias->unit), "%s/events/%s.unit", pmu->path, lowered);
	alias->scale =
		read_setting(scale, sizeof(scale), "%s/events/%s.scale", pmu->path, lowered) ?
			parse_double(scale, &end) :
			1;
	return true;
}

/* Reads a list of bits such as 0-7,32-35. Returns 0 if it is not one. */
static uint64_t parse_bits(char *text)
{
	uint64_t mask = 0, first, last;

	while (text) {
		char *range = strsep(&text, ","), *start = strsep(&range, "-");

		if (!parse_unsigned(start, 10, &first) ||
		    !parse_unsigned(range ?: start, 10, &last) || first > last || last > 63)
			return 0;
		mask |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
	}
	return mask;
}

static int config_index(const char *name)
{
	for (int i = 0; i < PMU_CONFIGS; i++)
		if (same_name(name, config_names[i]))
			return i;
	return -1;
}

int pmu_set_field(const struct pmu *pmu, const char *key, uint64_t value,
		  uint64_t configs[PMU_CONFIGS], struct rawpmu_error *error)
{
	char format[256], *bits = format;
	int index = config_index(key);
	uint64_t mask = UINT64_MAX;

	if (index < 0) {
		if (!read_setting(format, sizeof(format), "%s/format/%s", pmu->path, key))
			return fail(error, ENOENT, "%s has no event or term '%s'; see %s",
				    pmu->name, key, pmu->path);
		index = config_index(strsep(&bits, ":"));
		mask = parse_bits(bits);
	}
	if (index < 0 || !mask)
		return fail(error, EOPNOTSUPP, "the term %s of %s has a format that is not known",
			    key, pmu->name);
	if (mask != UINT64_MAX && value >> __builtin_popcountll(mask))
		return fail(error, ERANGE,
			    "%s=%#" PRIx64 " is too wide for the %d bits that %s has", key, value,
			    __builtin_popcountll(mask), pmu->name);
	configs[index] &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1)
		configs[index] |= value & 1 ? mask & -mask : 0;
	return 0;
}
