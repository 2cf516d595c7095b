// SPDX-License-Identifier: MIT
#include "analysis/functions/nearest.h"
#include "analysis/functions/lookup.h"
#include "analysis/functions/names.h"
#include "common/support/array.h"
#include "common/support/suggest.h"

/* The end of @name that has as many scopes as @typed. */
static const char *with_scopes_of(const char *name, const char *typed)
{
	const char *start = strchr(name, 0);
	int colons = 0;

	for (; *typed; typed++)
		colons += *typed == ':';
	while (start > name && (start[-1] != ':' || colons--))
		start--;
	return start;
}

static bool is_among(const struct suggestions *suggestions, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(suggestions->best); i++)
		if (suggestions->best[i] == name)
			return true;
	return false;
}

static void find_misspelt(const struct object *object, const struct function_spec *spec,
			  const char *stem, struct near_names *near)
{
	struct suggestions suggestions = { .typed = stem };
	bool is_mangled = !strncmp(stem, "_Z", 2);
	char **kept = NULL;
	size_t count = 0;

	for_each_item(symbol, object->symbols, object->symbol_count) {
		const char *end;
		char *name;

		if (!symbol->is_code || (symbol->is_local && !may_mean_private(spec, object)))
			continue;
		name = is_mangled ? strdup(symbol->name) : bare_name(symbol->name);
		if (!name || !array_grow(&kept, count, sizeof(*kept))) {
			free(name);
			break;
		}
		end = with_scopes_of(name, stem);
		if (strcmp(end, spec->name) != 0)
			suggest(&suggestions, end);
		if (is_among(&suggestions, end))
			kept[count++] = name;
		else
			free(name);
	}
	for (size_t i = 0; i < MOST_NEAR_NAMES && suggestions.best[i]; i++)
		near->names[i] = strdup(suggestions.best[i]);
	for_each_item(name, kept, count)
		free(*name);
	free(kept);
}

/* Notes the symbols that have the very name, but are data or take other parameters. */
static void find_namesakes(const struct object *object, const struct function_spec *spec,
			   const struct typed_name *stem, struct near_names *near)
{
	size_t count = 0;

	for_each_item(symbol, object->symbols, object->symbol_count) {
		bool is_new = count < MOST_NEAR_NAMES;
		char *name;

		if ((symbol->is_local && !may_mean_private(spec, object)) ||
		    !likeness_of(stem, symbol->name))
			continue;
		near->is_data |= !symbol->is_code;
		name = symbol->is_code ? demangle(symbol->name) : NULL;
		for (size_t i = 0; name && i < count; i++)
			is_new &= strcmp(near->names[i], name) != 0;
		if (name && is_new)
			near->names[count++] = name;
		else
			free(name);
	}
	near->differ_in_parameters = count;
}

struct near_names find_near_names(const struct object *object, const struct function_spec *spec)
{
	char *stem = strndup(spec->name, 1 + strcspn(spec->name + 1, "("));
	struct typed_name typed = { 0 };
	struct near_names near = { 0 };

	if (stem && typed_name_init(&typed, stem)) {
		find_namesakes(object, spec, &typed, &near);
		if (!near.differ_in_parameters)
			find_misspelt(object, spec, stem, &near);
	}
	typed_name_free(&typed);
	free(stem);
	return near;
}
