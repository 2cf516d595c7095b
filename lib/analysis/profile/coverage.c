// SPDX-License-Identifier: MIT
#include "analysis/profile/coverage.h"

#include <math.h>
#include <string.h>

/* Adds up the times that start at @at, for each event. */
static void add_times(const struct perf_data *data, const char *at, uint64_t count, double *running)
{
	for (struct pair time; count--; at += sizeof(time)) {
		int number;

		memcpy(&time, at, sizeof(time));
		number = numbering_find(&data->ids, time.key, 0);
		if (number >= 0)
			running[data->event_of_id[number]] += (double)time.value;
	}
}

struct coverage coverage_of(const struct perf_data *data)
{
	double running[MAX_SHOWN_EVENTS] = { 0 }, on_cpu = 0;
	struct coverage_footer footer;
	size_t end = data->file.size - sizeof(footer);
	struct coverage coverage = { 0 };

	if (data->file.size < sizeof(footer) || data->event_count > ARRAY_SIZE(running))
		return coverage;
	memcpy(&footer, data->file.bytes + end, sizeof(footer));
	if (memcmp(footer.magic, COVERAGE_MAGIC, sizeof(footer.magic)) != 0 ||
	    footer.id_count > end / sizeof(struct pair))
		return coverage;
	coverage = (struct coverage){ .present = true, .least = footer.least };
	add_times(data, data->file.bytes + end - footer.id_count * sizeof(struct pair),
		  footer.id_count, running);
	/* A software event needs no counter, so it runs whenever the program does. */
	for (unsigned int i = 0; i < data->event_count; i++)
		on_cpu = fmax(on_cpu, running[i]);
	for (unsigned int column = 0; column < data->column_count; column++) {
		const struct sampled_event *event = data->columns[column];

		if (event->attr.type == PERF_TYPE_SOFTWARE || (footer.id_count && !on_cpu))
			coverage.shares[column] = 1;
		else
			coverage.shares[column] =
				footer.id_count ? running[event - data->events] / on_cpu : NAN;
	}
	return coverage;
}

bool is_starved(const struct coverage *coverage, unsigned int column)
{
	return fmax(coverage->shares[column], 0) < coverage->least;
}
