// SPDX-License-Identifier: MIT
#include "analysis/stats/sums.h"

#include <stdlib.h>

static struct sum_group *group_for(struct sums *sums, size_t values, uint64_t columns,
				   bool has_stages)
{
	size_t at = (columns * 0x9e3779b97f4a7c15ULL >> 32) % SUM_SLOTS;
	struct sum_group *group;

	if (!sums->slots && !(sums->slots = calloc(SUM_SLOTS, sizeof(struct sum_group *)))) {
		sums->short_of_memory = true;
		return NULL;
	}
	for (; (group = sums->slots[at]); at = (at + 1) % SUM_SLOTS)
		if (group->columns == columns && group->has_stages == has_stages)
			return group;
	if (sums->group_count == MOST_SUM_GROUPS)
		return NULL;
	group = sums->slots[at] = calloc(1, sizeof(*group) + values * sizeof(*group->values));
	if (!group) {
		sums->short_of_memory = true;
		return NULL;
	}
	sums->group_count++;
	group->columns = columns;
	group->has_stages = has_stages;
	return group;
}

void sums_add(struct sums *sums, const struct captured_region *region, const struct pass *pass)
{
	bool has_stages = stream_counters(pass->stream, 1);
	double ticks_per_ns = (double)pass->stream->tsc_khz * 1e-6;
	struct sum_group *group;
	uint64_t columns = 0;

	if (!counts_hold(pass->stream->perf, pass->flags))
		return;
	for (unsigned int column = 0; column < region->columns; column++)
		columns |= (uint64_t)(pass->values[column] != RAWPMU_NO_COUNT) << column;
	group = group_for(sums, (size_t)region->rows * region->columns, columns, has_stages);
	if (!group)
		return;
	group->passes++;
	for (size_t row = 0, at = 0; row < region->rows; row++, at += region->columns) {
		group->ticks[row] += (double)pass->values[at] * ticks_per_ns;
		for_each_bit(column, !row || has_stages ? columns : 1)
			group->values[at + column] += (double)pass->values[at + column];
	}
}

void sums_free(struct sums *sums)
{
	for (size_t i = 0; sums->slots && i < SUM_SLOTS; i++)
		free(sums->slots[i]);
	free(sums->slots);
	*sums = (struct sums){ 0 };
}
