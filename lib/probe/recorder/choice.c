// SPDX-License-Identifier: MIT
#include "probe/recorder/choice.h"

void region_choose(struct region *region, uint32_t mask)
{
	const struct counter_table *all = &region->session->handle->table;
	struct counter_table *table = &region->recorder->handle.table;
	unsigned int slot = 0;

	region->chosen = mask;
	for_each_bit(event, mask) {
		if (all->is_perf)
			table->page[slot++] = all->page[event];
		else
			table->index[slot++] = all->index[event];
	}
	table->locks = LOCKS_UNKNOWN;
}

/* Floyd's method, which draws one number for each event that it chooses. */
void region_choose_at_random(struct region *region)
{
	unsigned int events = region->layout.chosen_from;
	uint32_t mask = 1;

	for (unsigned int last = events - region->layout.counters + 1; last < events; last++) {
		uint32_t drawn = BIT(1 + random_below(region, last));

		mask |= mask & drawn ? BIT(last) : drawn;
	}
	region_choose(region, mask);
}
