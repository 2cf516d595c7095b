// SPDX-License-Identifier: MIT
#include "analysis/diff/comparison.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *comparison_reason(const struct comparison *c)
{
	return *buffer_text(&c->reason) ? buffer_text(&c->reason) : NULL;
}

enum side named_side(const struct comparison *c)
{
	return c->regions[OLD] ? OLD : NEW;
}

/* Finds an event by its name, since CPUs encode it differently; failing that, by its encoding. */
static unsigned int matching_column(const struct captured_region *region,
				    const struct captured_region *old, unsigned int column)
{
	const struct event *event = &old->events.events[column - 1];

	for (unsigned int other = 1; other < region->columns; other++)
		if (same_name(column_title(region, other), column_title(old, column)))
			return other;
	if (region->first->cpu.uarch != old->first->cpu.uarch)
		return 0;
	return 1 + event_find_same(region->events.events, region->events.count, event, false);
}

/* How much two regions have in common. Each level includes those before it. */
enum likeness { UNLIKE, SAME_NAME, SAME_CORE_TYPE, SAME_STAGES, SAME_UARCH };

static enum likeness likeness_of(const struct stream *a, const struct stream *b)
{
	if (strcmp(a->name, b->name) != 0)
		return UNLIKE;
	if (strcmp(a->cpu.unit, b->cpu.unit) != 0)
		return SAME_NAME;
	if (!same_stages(a, b))
		return SAME_CORE_TYPE;
	return a->cpu.uarch == b->cpu.uarch ? SAME_UARCH : SAME_STAGES;
}

/* The capture's region that is most like @region, or NULL if there is none or there is a tie. */
static const struct captured_region *most_like(const struct captured_region *region,
					       const struct capture *capture)
{
	const struct captured_region *found = NULL;
	enum likeness best = UNLIKE;

	for_each_item(other, capture->regions, capture->region_count) {
		enum likeness likeness = same_group(region, other) ?
						 likeness_of(region->first, other->first) :
						 UNLIKE;

		if (likeness >= best)
			found = likeness > best ? other : NULL;
		best = MAX(best, likeness);
	}
	return found;
}

const struct captured_region *partner_of(const struct captured_region *old,
					 const struct capture captures[SIDES])
{
	const struct captured_region *new = most_like(old, &captures[NEW]);

	return new && most_like(new, &captures[OLD]) == old ? new : NULL;
}

void find_counterpart(struct comparison *c, const struct capture captures[SIDES])
{
	const struct captured_region *old = c->regions[OLD], *region = partner_of(old, captures);
	const struct capture *new = &captures[NEW];
	struct statistic *statistic = &c->statistics[NEW];

	if (!region) {
		buffer_add(&c->reason, "%s has no region '%s'", new->path, region_title(old));
		for_each_item(other, new->regions, new->region_count)
			if (same_group(old, other) &&
			    likeness_of(old->first, other->first) != UNLIKE)
				buffer_add(&c->reason, "; '%s' cannot be paired with it",
					   region_title(other));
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
	if (c->limit.budget)
		return level_of(&c->estimates[NEW], c->statistics[NEW].percentile);
	return change_between(&c->estimates[OLD], &c->estimates[NEW]);
}

void comparison_free(struct comparison *c)
{
	free(c->subject);
	buffer_free(&c->reason);
}
