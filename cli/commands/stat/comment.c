// SPDX-License-Identifier: MIT
#include "commands/stat/comment.h"
#include "common/metrics/evaluate.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>

/* An event's comment is the first of these metrics that is about it and has its inputs. */
static const struct {
	const char *metric, *unit;
	double scale;
} comments[] = {
	{ "ipc", "insn per cycle", 1 },
	{ "branch-miss-ratio", "% of all branches", 100 },
	{ "branch-mpki", "per 1000 instructions", 1 },
	{ "cache-miss-ratio", "% of all cache refs", 100 },
	{ "cache-mpki", "per 1000 instructions", 1 },
	{ "l1d-miss-ratio", "% of all L1-dcache accesses", 100 },
	{ "l1d-mpki", "per 1000 instructions", 1 },
	{ "llc-miss-ratio", "% of all LL-cache accesses", 100 },
	{ "icache-mpki", "per 1000 instructions", 1 },
	{ "dtlb-mpki", "per 1000 instructions", 1 },
	{ "itlb-mpki", "per 1000 instructions", 1 },
	{ "frontend-stall-share", "% frontend cycles idle", 100 },
	{ "backend-stall-share", "% backend cycles idle", 100 },
};

/* Whether the metric is about the event at @index, which its formula then names first. */
static bool is_about(const struct metric *metric, const struct event_list *events, size_t index)
{
	int positions[EVENTS_MAX];

	return !metric_match(metric, events->events, events->count, positions, NULL) &&
	       *positions == (int)index;
}

struct comment comment_on(const struct run_totals *totals, const struct source_group *group,
			  size_t index)
{
	const struct core_kind *kind = group->kind;

	if (event_is_clock(&kind->events.events[index]))
		return (struct comment){ cpus_utilised(totals, group), "CPUs utilized" };
	for (size_t c = 0; c < ARRAY_SIZE(comments); c++) {
		for_each_item(metric, kind->implied.metrics, kind->implied.count) {
			double value;

			if (!same_name(metric->name, comments[c].metric) ||
			    !is_about(metric, &kind->events, index))
				continue;
			value = group_metric(totals, group, metric, NULL);
			return (struct comment){ comments[c].scale * value, comments[c].unit };
		}
	}
	return (struct comment){ NAN, "" };
}
