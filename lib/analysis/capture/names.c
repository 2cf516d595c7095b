// SPDX-License-Identifier: MIT
/* The names of a region, and of its rows, columns and flags. */
#include "analysis/capture/capture.h"

#include <string.h>

const char *row_name(const struct captured_region *region, unsigned int row)
{
	return row ? region->first->stages[row - 1] : NULL;
}

const char *column_name(const struct captured_region *region, unsigned int column)
{
	return column ? region->events.events[column - 1].name : "ns";
}

const char *flag_name(unsigned int bit)
{
	static const char *const names[FLAG_COUNT] = { "interrupted", "faulted",  "preempted",
						       "migrated",    "too_long", "invalid" };

	return names[bit];
}

const char *region_title(const struct captured_region *region)
{
	return region->title;
}

const char *column_title(const struct captured_region *region, unsigned int column)
{
	return column ? region->column_titles[column] : "ns";
}

bool region_is_wanted(const struct captured_region *region, const char *name)
{
	return !name || !strcmp(region->first->name, name);
}

bool flag_is_known(const struct captured_region *region, unsigned int bit)
{
	return (region->flags_known | RAWPMU_TOO_LONG | RAWPMU_INVALID) >> bit & 1;
}
