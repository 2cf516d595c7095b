// SPDX-License-Identifier: MIT
#include "analysis/explain/topdown.h"
#include "analysis/explain/causes.h"
#include "analysis/stats/metrics.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/select.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>

/* Top-down needs events besides cycles, ref-cycles and those of the causes. Its tables are slow. */
static bool may_have_topdown(const struct captured_region *region)
{
	size_t others = 0;

	for_each_item(event, region->events.events, region->events.count)
		others += clue_of(&region->first->cpu, event).cause == CAUSE_UNEXPLAINED;
	return others > 2;
}

static void add_rows(const struct metric_list *metrics, const struct summary *typical,
		     const struct summary *tail, struct topdown *topdown)
{
	for_each_item(metric, metrics->metrics, metrics->count) {
		struct topdown_row row = { .typical =
						   summary_metric(typical, 0, metric, NULL).value,
					   .tail = summary_metric(tail, 0, metric, NULL).value };

		if (isnan(row.typical) || isnan(row.tail) || topdown->count == MOST_TOPDOWN)
			continue;
		copy_text(row.name, sizeof(row.name), metric->name);
		topdown->rows[topdown->count++] = row;
	}
}

static bool any_was_counted(const struct metric_list *metrics, const struct event_list *events)
{
	int positions[EVENTS_MAX];

	for_each_item(metric, metrics->metrics, metrics->count)
		if (!metric_match(metric, events->events, events->count, positions, NULL))
			return true;
	return false;
}

int compare_topdown(const struct pass_sample *sample, struct topdown *topdown,
		    struct rawpmu_error *error)
{
	const struct captured_region *region = sample->region;
	struct summary typical = { .region = region }, tail = { .region = region };
	struct summary_request sums = { .wanted = time_alone, .with_sums = true };
	struct metric_list metrics = { 0 };
	struct catalog catalog;
	int result;

	*topdown = (struct topdown){ 0 };
	if (!may_have_topdown(region))
		return 0;
	catalog_init(&catalog, &region->first->cpu);
	/* A CPU that has no top-down is no reason to fail. */
	result = metric_list_parse(&catalog, "topdown", &metrics, NULL) == -ENOMEM ?
			 out_of_memory(error) :
			 0;
	if (!result && any_was_counted(&metrics, &region->events)) {
		result = summarise_band(sample, BAND_ORDINARY, &sums, &typical, error);
		if (!result)
			result = summarise_band(sample, BAND_TAIL, &sums, &tail, error);
		if (!result)
			add_rows(&metrics, &typical, &tail, topdown);
	}
	summary_free(&typical);
	summary_free(&tail);
	metric_list_free(&metrics);
	catalog_free(&catalog);
	return result;
}
