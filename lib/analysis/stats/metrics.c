// SPDX-License-Identifier: MIT
#include "analysis/stats/metrics.h"
#include "common/metrics/evaluate.h"

#include <math.h>

struct metric_value summary_metric(const struct summary *summary, unsigned int row,
				   const struct metric *metric, struct rawpmu_error *error)
{
	const struct captured_region *region = summary->region;
	struct metric_value result = { NAN, 0 };
	double sums[MAX_COLUMNS] = { 0 }, ticks = 0;
	int positions[EVENTS_MAX];
	uint64_t inputs = 0;

	if (metric_match(metric, region->events.events, region->events.count, positions, error))
		return result;
	for (size_t i = 0; i < metric->inputs.count; i++)
		inputs |= BIT(1 + positions[i]);
	for (size_t slot = 0; summary->sums.slots && slot < SUM_SLOTS; slot++) {
		const struct sum_group *group = summary->sums.slots[slot];

		if (!group || inputs & ~group->key.columns ||
		    !((inputs ? group->key.counted_rows : group->key.rows) & BIT(row)))
			continue;
		result.passes += group->passes;
		for (unsigned int column = 0; column < region->columns; column++)
			sums[column] += group->values[(size_t)row * region->columns + column];
		ticks += group->ticks[row];
	}
	if (result.passes)
		result.value = metric_evaluate(metric,
					       &(struct readings){ region->events.events, sums + 1,
								   region->events.count,
								   sums[0] / 1e9, ticks },
					       error);
	else
		set_error(error, ENODATA, "no pass counted all its inputs%s",
			  row ? " in this stage" : "");
	if (result.passes && metric->is_amount)
		result.value /= (double)result.passes;
	return result;
}
