// SPDX-License-Identifier: MIT
#include "analysis/profile/extents.h"
#include "common/support/array.h"

int extents_add(struct extents *extents, struct extent extent)
{
	return array_push(extents->list, extents->count, extent) ? 0 : -ENOMEM;
}

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->detail > b->detail) - (a->detail < b->detail);
}

void extents_sort(struct extents *extents)
{
	if (extents->list)
		qsort(extents->list, extents->count, sizeof(struct extent), by_start);
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
	size_t low = 0, high = extents->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (extents->list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < extents->list[low - 1].end ? &extents->list[low - 1] : NULL;
}
