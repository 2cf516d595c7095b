// SPDX-License-Identifier: MIT
#include "view/report.h"
#include "view/metric.h"
#include "view/pass.h"
#include "view/provenance.h"

#include <math.h>

/* Adds the statistics to the open object, and closes it. */
static void json_series(struct json *json, const struct series *series)
{
	json_unsigned(json, "count", series->count);
	json_count(json, "min", series->min);
	for (size_t p = 0; p < REPORT_PERCENTILES; p++)
		json_count(json, percentile_name(report_percentiles[p]).text,
			   series->percentiles[p]);
	json_count(json, "max", series->max);
	json_number(json, "mean", series->count ? series->sum / (double)series->count : NAN);
	json_close(json);
}

static void json_row(struct json *json, unsigned int row, const void *report)
{
	const struct report *r = report;

	json_object(json, "ns");
	json_series(json, series_at(&r->summary, row, 0));
	json_array(json, "counters");
	for (unsigned int column = 1; column < r->region->columns; column++) {
		const struct event *event = &r->region->events.events[column - 1];

		json_object(json, NULL);
		json_string(json, "event", column_name(r->region, column));
		json_string(json, "native", *event->native ? event->native : NULL);
		json_string(json, "modes", modes_name(event->modes));
		json_hex(json, "config", event->config, true);
		json_series(json, series_at(&r->summary, row, column));
	}
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < r->metrics.count; i++) {
		struct rawpmu_error reason = { 0 };
		struct metric_value value =
			summary_metric(&r->summary, row, &r->metrics.metrics[i], &reason);

		json_open_metric(json, &r->metrics.metrics[i], value.value, &reason);
		json_unsigned(json, "passes", value.passes);
		json_close(json);
	}
	json_close(json);
}

static void json_worst(struct json *json, const struct report *r)
{
	json_array(json, "worst");
	for (size_t i = 0; i < r->worst.count; i++) {
		const struct kept_pass *pass = r->worst.passes[i];

		json_object(json, NULL);
		json_tag(json, "tag", pass->tag);
		json_attached(json, r->region, pass->attached);
		json_count(json, "run", pass->stream->run);
		json_unsigned(json, "tid", pass->stream->tid);
		json_unsigned(json, "sequence", pass->sequence);
		json_count(json, "unix_ns", pass->unix_ns);
		json_flags(json, "flags", pass->flags);
		json_pass_values(json, r->region, pass->values);
		json_close(json);
	}
	json_close(json);
}

void json_report(struct json *json, const struct report *r)
{
	const struct summary *summary = &r->summary;
	uint64_t disturbed = report_disturbed(r);

	json_object(json, NULL);
	json_provenance(json, r->capture, r->region, &r->metrics);
	json_unsigned(json, "passes", summary->passes);
	json_unsigned(json, "dropped", r->region->dropped);
	json_unsigned(json, "abandoned", r->region->abandoned);
	json_unsigned(json, "unmatched", r->region->unmatched);
	json_count(json, "disturbed",
		   r->region->flags_known ? (int64_t)disturbed : RAWPMU_NO_COUNT);
	json_number(json, "disturbed_share",
		    r->region->flags_known ? (double)disturbed / (double)r->region->passes : NAN);
	json_object(json, "flags");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		json_count(json, flag_name(bit),
			   flag_is_known(r->region, bit) ? (int64_t)summary->flagged[bit] :
							   RAWPMU_NO_COUNT);
	json_close(json);
	json_row(json, 0, r);
	json_stages(json, r->region, json_row, r);
	json_worst(json, r);
	json_close(json);
}
