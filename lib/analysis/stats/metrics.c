// SPDX-License-Identifier: MIT
/*
 * A region's events can change in mid-capture, and a ratio of counts from different passes would be
 * wrong.
 */
#include "analysis/stats/metrics.h"
#include "common/metrics/evaluate.h"

#include <math.h>

static bool counts_all(const struct stream *stream, unsigned int row, const int *positions,
		       size_t count)
{
	size_t found = 0;

	for (size_t input = 0; input < count; input++)
		for (size_t i = 0; i < stream_counters(stream, row); i++)
			found += (int)stream->events[i].column == 1 + positions[input];
	return found == count;
}

double summary_metric(const struct capture *capture, const struct summary *summary,
		      unsigned int row, const struct metric *metric, struct rawpmu_error *error)
{
	const struct captured_region *region = summary->region;
	double sums[MAX_COLUMNS] = { 0 }, ticks = 0;
	int positions[EVENTS_MAX];
	bool any = false;

	if (metric_match(metric, region->events.events, region->events.count, positions, error))
		return NAN;
	for (size_t s = 0; s < summary->stream_count; s++) {
		const double *of_stream = summary->stream_sums[s];

		if (!of_stream ||
		    !counts_all(capture->streams[s], row, positions, metric->inputs.count))
			continue;
		any = true;
		of_stream += (size_t)row * region->columns;
		for (unsigned int column = 0; column < region->columns; column++)
			sums[column] += of_stream[column];
		ticks += of_stream[0] * (double)capture->streams[s]->tsc_khz / 1e6;
	}
	if (any)
		return metric_evaluate(metric,
				       &(struct readings){ region->events.events, sums + 1,
							   region->events.count, sums[0] / 1e9,
							   ticks },
				       error);
	set_error(error, ENODATA, "no pass counted all its inputs%s", row ? " in this stage" : "");
	return NAN;
}
