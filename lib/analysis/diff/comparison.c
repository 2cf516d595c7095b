// SPDX-License-Identifier: MIT
#include "analysis/diff/comparison.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *comparison_reason(const struct comparison *c)
{
	return *buffer_text(&c->reason) ? buffer_text(&c->reason) : NULL;
}

/* Finds an event by its name, since CPUs encode it differently; failing that, by its encoding. */
static unsigned int matching_column(const struct captured_region *region,
				    const struct captured_region *old, unsigned int column)
{
	const struct event *event = &old->events.events[column - 1];

	for (size_t i = 0; i < region->events.count; i++)
		if (same_name(region->events.events[i].name, event->name) &&
		    region->events.events[i].modes == event->modes)
			return 1 + i;
	if (region->first->cpu.uarch != old->first->cpu.uarch)
		return 0;
	return 1 + event_find_same(region->events.events, region->events.count, event, false);
}

void find_counterpart(struct comparison *c, const struct capture *new)
{
	const struct captured_region *old = c->regions[OLD], *region = NULL;
	struct statistic *statistic = &c->statistics[NEW];

	for (size_t i = 0; i < new->region_count; i++)
		if (!strcmp(new->regions[i].first->name, old->first->name) &&
		    (!region || !strcmp(new->regions[i].first->cpu.unit, old->first->cpu.unit)))
			region = &new->regions[i];
	if (!region) {
		buffer_add(&c->reason, "%s has no region '%s'", new->path, old->first->name);
		return;
	}
	*statistic = (struct statistic){ .percentile = c->statistics[OLD].percentile };
	for (unsigned int row = 1; c->statistics[OLD].row && row < region->rows; row++)
		if (!strcmp(row_name(region, row), row_name(old, c->statistics[OLD].row)))
			statistic->row = row;
	if (c->statistics[OLD].column)
		statistic->column = matching_column(region, old, c->statistics[OLD].column);
	if (c->statistics[OLD].row && !statistic->row)
		buffer_add(&c->reason, "%s has no stage '%s'", new->path,
			   row_name(old, c->statistics[OLD].row));
	else if (c->statistics[OLD].column && !statistic->column)
		buffer_add(&c->reason, "%s has no event %s", new->path,
			   column_title(old, c->statistics[OLD].column));
	else
		c->regions[NEW] = region;
}

struct change comparison_change(const struct comparison *c)
{
	if (c->outcome == OUTCOME_UNMEASURED)
		return (struct change){ NAN, NAN, NAN };
	return change_between(&c->estimates[OLD], &c->estimates[NEW]);
}

void comparison_free(struct comparison *c)
{
	free(c->subject);
	buffer_free(&c->reason);
}
