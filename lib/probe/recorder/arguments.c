// SPDX-License-Identifier: MIT
#include "probe/recorder/arguments.h"
#include "probe/session/options.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

#define KNOWN_FLAGS (RAWPMU_REGION_TSC_MARKS | RAWPMU_REGION_OFF | RAWPMU_REGION_SAMPLE_BY_TAG)

static int set_name(char *to, const char *name, size_t length, const char *what,
		    struct rawpmu_error *error)
{
	char *copy = strndup(name, length), *trimmed = copy ? trim(copy) : NULL;
	int result = 0;

	if (!trimmed)
		result = out_of_memory(error);
	else if (!*trimmed)
		result = fail(error, EINVAL, "a %s needs a name", what);
	else if (!copy_text(to, NAME_MAX_BYTES + 1, trimmed))
		result = fail(error, ENAMETOOLONG,
			      "the name of %s '%.40s...' is longer than the limit of %d bytes",
			      what, trimmed, NAME_MAX_BYTES);
	free(copy);
	return result;
}

/* Returns how many names @list has, or a negative errno value. */
static int set_names(char (*names)[NAME_MAX_BYTES + 1], int most, const char *list,
		     const char *what, struct rawpmu_error *error)
{
	int count = 0;

	for (; list && *(list = skip_space(list)); count++) {
		size_t length = strcspn(list, ",\n");
		int result;

		if (count == most)
			return fail(error, E2BIG, "too many %ss: the limit is %d", what, most);
		result = set_name(names[count], list, length, what, error);
		if (result)
			return result;
		for (int i = 0; i < count; i++)
			if (!strcmp(names[i], names[count]))
				return fail(error, EINVAL, "two %ss are named '%s'", what,
					    names[i]);
		list += length + !!list[length];
	}
	return count;
}

int read_region_arguments(struct region *region, const char *name, const char *stages,
			  const struct rawpmu_region_opts *given, struct rawpmu_error *error)
{
	struct rawpmu_region_opts *opts = &region->opts;
	int result = read_options(given, opts, sizeof(*opts), "rawpmu_region_opts", error);

	if (result)
		return result;
	if (opts->flags & ~KNOWN_FLAGS)
		return fail(error, EINVAL, "opts.flags has unknown bits: %#x", opts->flags);
	if (opts->ring_bytes &&
	    (opts->ring_bytes < RING_LEAST_BYTES || opts->ring_bytes > RING_MOST_BYTES))
		return fail(error, EINVAL,
			    "opts.ring_bytes is %zu, and must be from 64 KiB to 4 GiB",
			    opts->ring_bytes);
	result = set_name(region->name, name ? name : "", SIZE_MAX, "region", error);
	if (!result)
		result = set_names(region->stages, RAWPMU_MAX_STAGES, stages, "stage", error);
	if (result < 0)
		return result;
	region->stage_count = result;
	result = set_names(region->value_names, RAWPMU_MAX_VALUES, opts->values, "value", error);
	opts->values = NULL;
	region->value_count = MAX(result, 0);
	return MIN(result, 0);
}
