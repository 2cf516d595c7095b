// SPDX-License-Identifier: MIT
#include "analysis/stats/report.h"
#include "analysis/capture/coverage.h"
#include "common/support/histogram.h"
#include "common/metrics/evaluate.h"

#include <math.h>
#include <string.h>

const percentile_t report_percentiles[REPORT_PERCENTILES] = { PERCENTILE(50), PERCENTILE(90),
							      PERCENTILE(99), PERCENTILE(99.9) };

static bool was_surveyed(const struct report *r)
{
	for (size_t i = 0; i < r->region->member_count; i++)
		if (survey_turn_of(r->region->members[i].stream))
			return true;
	return false;
}

/* Adds all of top-down's first level, or none of it if the CPU or the capture lacks any. */
static void add_topdown(struct report *r, struct catalog *catalog)
{
	const struct event_list *events = &r->region->events;
	size_t before = r->metrics.count;
	int positions[EVENTS_MAX];
	struct rawpmu_error reason;
	int result = metric_list_parse(catalog, "topdown", &r->metrics, &reason);

	for (size_t i = before; i < r->metrics.count && !result; i++)
		result = metric_match(&r->metrics.metrics[i], events->events, events->count,
				      positions, NULL);
	while (result && r->metrics.count > before)
		metric_free(&r->metrics.metrics[--r->metrics.count]);
}

static int choose_metrics(struct report *r, struct catalog *catalog, const char *metrics,
			  struct rawpmu_error *error)
{
	const struct event_list *events = &r->region->events;
	const struct cpu *cpu = &r->region->first->cpu;
	int result;

	if (catalog->table_tried && !cpu_same_type(&catalog->cpu, cpu))
		catalog_free(catalog);
	catalog->cpu = *cpu;
	if (metrics)
		return metric_list_parse(catalog, metrics, &r->metrics, error);
	result = metric_list_implied(catalog, events->events, events->count, &r->metrics, error);
	if (!result && was_surveyed(r))
		add_topdown(r, catalog);
	return result;
}

int report_region(const struct selection *selection, size_t worst, const char *metrics,
		  struct catalog *catalog, struct report *r, struct rawpmu_error *error)
{
	struct summary_request request = { .percentile_count = REPORT_PERCENTILES,
					   .also = worst ? worst_visit : NULL,
					   .data = &r->worst,
					   .with_sums = true };
	int result;

	*r = (struct report){ selection->capture, selection->region, .clean = selection->clean };
	result = choose_metrics(r, catalog, metrics, error);
	if (result)
		return result;
	if (!worst_init(&r->worst, r->region, worst))
		return out_of_memory(error);
	memcpy(request.percentiles, report_percentiles, sizeof(report_percentiles));
	result = summarise(selection, &request, &r->summary, error);
	if (!result)
		worst_sort(&r->worst);
	return result;
}

void report_free(struct report *r)
{
	summary_free(&r->summary);
	worst_free(&r->worst);
	metric_list_free(&r->metrics);
}

uint64_t report_disturbed(const struct report *r)
{
	return r->summary.disturbed + r->region->passes - r->summary.passes;
}

/* Each row starts at the edge of one of the summary's buckets, so the counts are exact. */
size_t report_histogram(const struct report *r, struct histogram_row rows[HISTOGRAM_ROWS])
{
	const struct series *ns = r->summary.series;
	size_t bucket = bucket_of(ns->min, SUMMARY_BITS), last = bucket_of(ns->max, SUMMARY_BITS);
	double least = (double)MAX(ns->min, 1);
	double step = pow((double)MAX(ns->max, 1) / least, 1.0 / HISTOGRAM_ROWS);
	size_t count = 0;

	while (ns->count && bucket <= last) {
		struct histogram_row *row = &rows[count++];
		size_t end = last;

		if (count < HISTOGRAM_ROWS)
			end = bucket_of((int64_t)(least * pow(step, (double)count)), SUMMARY_BITS);
		row->from_ns = MAX(bucket_at(bucket, SUMMARY_BITS).least, ns->min);
		row->passes = 0;
		do
			row->passes += ns->histogram[bucket++];
		while (bucket <= end);
	}
	return count;
}
