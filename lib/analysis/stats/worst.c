// SPDX-License-Identifier: MIT
/* A heap with the fastest of the kept passes at its root. */
#include "analysis/stats/worst.h"

#include <stdlib.h>
#include <string.h>

bool worst_init(struct worst *worst, const struct captured_region *region, size_t room)
{
	*worst = (struct worst){ .value_count = (size_t)region->rows * region->columns,
				 .attached_count = region->attached_count,
				 .above_ns = region->is_thinned ? region->slower_than_ns :
								  RAWPMU_NO_COUNT };
	room = MIN(room, region->passes);
	worst->passes = calloc(room + 1, sizeof(struct kept_pass *));
	for (; worst->passes && worst->room < room; worst->room++) {
		struct kept_pass *pass =
			malloc(sizeof(*pass) + (worst->value_count + worst->attached_count) *
						       sizeof(*pass->values));

		if (!pass)
			return false;
		pass->values[0] = RAWPMU_NO_COUNT;
		worst->passes[worst->room] = pass;
	}
	return worst->passes;
}

void worst_visit(const struct pass *pass, void *data)
{
	struct worst *worst = data;
	struct kept_pass *kept = worst->passes[0];
	size_t at = 0;

	if (!kept || pass->values[0] <= MAX(kept->values[0], worst->above_ns))
		return;
	worst->count = MIN(worst->count + 1, worst->room);
	*kept = (struct kept_pass){ pass->stream, pass->sequence,
				    pass->tag,	  pass_unix_ns(pass),
				    pass->flags,  kept->values + worst->value_count };
	memcpy(kept->attached, pass->attached, worst->attached_count * sizeof(*kept->attached));
	memcpy(kept->values, pass->values, worst->value_count * sizeof(*kept->values));
	for (size_t child; (child = 2 * at + 1) < worst->room; at = child) {
		child += child + 1 < worst->room &&
			 worst->passes[child + 1]->values[0] < worst->passes[child]->values[0];
		if (worst->passes[child]->values[0] >= kept->values[0])
			break;
		worst->passes[at] = worst->passes[child];
	}
	worst->passes[at] = kept;
}

static int slowest_first(const void *first, const void *second)
{
	const struct kept_pass *a = *(struct kept_pass *const *)first,
			       *b = *(struct kept_pass *const *)second;

	if (a->values[0] != b->values[0])
		return a->values[0] < b->values[0] ? 1 : -1;
	return a->values[0] == RAWPMU_NO_COUNT ?
		       0 :
		       (a->unix_ns > b->unix_ns) - (a->unix_ns < b->unix_ns);
}

void worst_sort(struct worst *worst)
{
	qsort(worst->passes, worst->room, sizeof(struct kept_pass *), slowest_first);
}

void worst_free(struct worst *worst)
{
	for (size_t i = 0; i < worst->room; i++)
		free(worst->passes[i]);
	free(worst->passes);
}
