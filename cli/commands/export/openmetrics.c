// SPDX-License-Identifier: MIT
/* Cumulative histograms. No label holds a pid, so a series lives on through a restart. */
#include "commands/export/openmetrics.h"
#include "common/support/text.h"
#include "os/memory.h"

#include <inttypes.h>

/* The buckets' upper bounds in nanoseconds. They are closest at the lengths of hot paths. */
static const int64_t bounds[] = { 25,	 50,	75,    100,    150,	200,	 300,  400,
				  500,	 750,	1000,  1500,   2000,	3000,	 5000, 7500,
				  10000, 20000, 50000, 100000, 1000000, 10000000 };

enum family { SECONDS, EVENTS, COUNTED, FLAGGED, DROPPED, FAMILIES };

/* One series, with its labels as they are printed. */
struct total {
	enum family family;
	char *labels;
	uint64_t buckets[ARRAY_SIZE(bounds) + 1];
	int64_t sum;
};

/* The totals that the current stream's values and flags are added to. */
struct adding {
	struct totals *totals;
	struct export *export;
	const struct stream *stream;
	struct total *values[MAX_ROWS * MAX_COLUMNS], *counted[MAX_ROWS * MAX_COLUMNS],
		*flagged[FLAG_COUNT];
};

static void write_label(FILE *out, const char *key, const char *value)
{
	fprintf(out, "%s%s=\"", ftell(out) ? "," : "", key);
	while (*value) {
		size_t length = utf8_length(value);

		if (*value == '"' || *value == '\\' || *value == '\n')
			fprintf(out, "\\%c", *value == '\n' ? 'n' : *value);
		else
			fprintf(out, "%.*s", length ? (int)length : 3,
				length ? value : "\xef\xbf\xbd");
		value += MAX(length, 1);
	}
	putc('"', out);
}

/* Finds or makes the series with these labels. @stage and @key may be NULL. */
static struct total *total_for(struct totals *totals, enum family family,
			       const struct stream *stream, const char *stage, const char *key,
			       const char *value)
{
	struct total *total = allocate(1, sizeof(*total));
	size_t size;
	FILE *out = check_allocation(open_memstream(&total->labels, &size));

	write_label(out, "program", stream_value(stream, "program"));
	write_label(out, "region", stream->name);
	write_label(out, "backend", stream_value(stream, "backend"));
	if (stream->cpu.hybrid)
		write_label(out, "core_type", stream->cpu.unit);
	if (stream->cpu.emulated)
		write_label(out, "pmu", "emulated");
	if (stage)
		write_label(out, "stage", stage);
	if (key)
		write_label(out, key, value);
	check_allocation(fclose(out) ? NULL : total);
	for (size_t i = 0; i < totals->count; i++) {
		if (totals->series[i]->family == family &&
		    !strcmp(totals->series[i]->labels, total->labels)) {
			free(total->labels);
			free(total);
			return totals->series[i];
		}
	}
	total->family = family;
	push(totals->series, totals->count, total);
	return total;
}

static void select_stream(struct adding *a, const struct stream *stream)
{
	const struct captured_region *region = &a->export->capture->regions[stream->region];

	a->stream = stream;
	memset(a->values, 0, sizeof(a->values));
	for (unsigned int row = 0; row < region->rows; row++) {
		a->values[(size_t)row * region->columns] =
			total_for(a->totals, SECONDS, stream, row_name(region, row), NULL, NULL);
		for (unsigned int i = 0; i < stream_counters(stream, row); i++) {
			unsigned int column = stream->events[i].column,
				     at = row * region->columns + column;

			a->values[at] = total_for(a->totals, EVENTS, stream, row_name(region, row),
						  "event", column_title(region, column));
			a->counted[at] = total_for(a->totals, COUNTED, stream,
						   row_name(region, row), "event",
						   column_title(region, column));
		}
	}
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		a->flagged[bit] = flag_is_known(region, bit) ?
					  total_for(a->totals, FLAGGED, stream, NULL, "flag",
						    flag_name(bit)) :
					  NULL;
}

/* A short pass can be negative once the probes' cost is off, but a counter must never fall. */
static void add_pass(const struct pass *pass, void *data)
{
	struct adding *a = data;
	const struct captured_region *region = a->export->current;

	if (pass->stream != a->stream)
		select_stream(a, pass->stream);
	for_each_bit(bit, pass->flags)
		if (a->flagged[bit])
			a->flagged[bit]->sum++;
	for (unsigned int i = 0; i < region->rows * region->columns; i++) {
		struct total *total = a->values[i];
		size_t bucket = 0;

		if (!total || pass->values[i] == RAWPMU_NO_COUNT)
			continue;
		total->sum = (int64_t)((uint64_t)total->sum + MAX(pass->values[i], 0));
		if (total->family == EVENTS) {
			a->counted[i]->sum++;
			continue;
		}
		while (bucket < ARRAY_SIZE(bounds) && pass->values[i] > bounds[bucket])
			bucket++;
		total->buckets[bucket]++;
	}
}

void totals_add(struct totals *totals, struct export *export)
{
	struct adding *a = allocate(1, sizeof(*a));

	a->totals = totals;
	a->export = export;
	for (size_t i = 0; i < export->capture->stream_count; i++) {
		const struct stream *stream = export->capture->streams[i];

		if (!region_is_wanted(&export->capture->regions[stream->region], export->region))
			continue;
		select_stream(a, stream);
		total_for(totals, DROPPED, stream, NULL, NULL, NULL)->sum +=
			(int64_t)stream->dropped;
	}
	export_passes(export, NULL, add_pass, a);
	free(a);
}

static void print_histogram(FILE *out, const char *name, const struct total *total)
{
	uint64_t count = 0;

	for (size_t i = 0; i <= ARRAY_SIZE(bounds); i++) {
		count += total->buckets[i];
		if (i < ARRAY_SIZE(bounds))
			fprintf(out, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, total->labels,
				(double)bounds[i] / 1e9, count);
		else
			fprintf(out, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, total->labels,
				count);
	}
	fprintf(out, "%s_count{%s} %" PRIu64 "\n", name, total->labels, count);
	fprintf(out, "%s_sum{%s} %.9f\n", name, total->labels, (double)total->sum / 1e9);
}

void totals_print(const struct totals *totals, FILE *out)
{
	static const char *const families[FAMILIES][2] = {
		[SECONDS] = { "rawpmu_pass_seconds",
			      "Time of a pass, or of its stage, less the probes' own." },
		[EVENTS] = { "rawpmu_events", "Events in the passes that have a count." },
		[COUNTED] = { "rawpmu_counted_passes", "Passes that have a count of the event." },
		[FLAGGED] = { "rawpmu_flagged_passes",
			      "Passes with a flag, of those that the backend can see." },
		[DROPPED] = { "rawpmu_dropped_passes",
			      "Passes that were overwritten before they were read." },
	};

	for (enum family family = 0; family < FAMILIES; family++) {
		const char *name = families[family][0];

		fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, families[family][1], name,
			family == SECONDS ? "histogram" : "counter");
		for (size_t i = 0; i < totals->count; i++) {
			const struct total *total = totals->series[i];

			if (total->family == family && family == SECONDS)
				print_histogram(out, name, total);
			else if (total->family == family)
				fprintf(out, "%s_total{%s} %" PRIu64 "\n", name, total->labels,
					(uint64_t)total->sum);
		}
	}
	fputs("# EOF\n", out);
}

void totals_free(struct totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		free(totals->series[i]->labels);
		free(totals->series[i]);
	}
	free(totals->series);
}
