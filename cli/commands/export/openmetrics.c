// SPDX-License-Identifier: MIT
/* Cumulative histograms. No label holds a pid, so a series lives on through a restart. */
#include "commands/export/openmetrics.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "view/pass.h"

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
	const struct captured_region *region;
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

/* A label's name may have few characters, and the prefix keeps it apart from rawpmu's own. */
static void write_group_labels(FILE *out, const struct captured_region *region)
{
	char *names[MAX_GROUP_KEYS];

	for (unsigned int i = 0; i < region->key_count; i++) {
		const struct group_key *key = &region->keys[i];
		SCOPED_TEXT(value, key->is_tag ?
					   format_text("%s", tag_cell((uint64_t)key->value).text) :
				   key->known ? format_text("%" PRId64, key->value) :
						format_text("unknown"));
		bool repeats = false;

		names[i] = format_text("by_%s%c", key->name, '1' + i);
		for (char *at = names[i]; *at; at++)
			*at = is_word_character(*at) ? *at : '_';
		for (unsigned int other = 0; other < i; other++)
			repeats |= strlen(names[other]) + 1 == strlen(names[i]) &&
				   has_prefix(names[i], names[other]);
		if (!repeats)
			names[i][strlen(names[i]) - 1] = 0;
		write_label(out, names[i], value);
	}
	for (unsigned int i = 0; i < region->key_count; i++)
		free(names[i]);
}

/* Finds or makes the series with these labels. @stage and @key may be NULL. */
static struct total *total_for(const struct adding *a, enum family family, const char *stage,
			       const char *key, const char *value)
{
	const struct stream *stream = a->stream;
	struct totals *totals = a->totals;
	struct total *total = allocate(1, sizeof(*total));
	size_t size;
	FILE *out = check_allocation(open_memstream(&total->labels, &size));

	write_label(out, "program", stream_value(stream, "program"));
	write_label(out, "region", family == DROPPED ? stream->name : a->region->first->name);
	if (family != DROPPED)
		write_group_labels(out, a->region);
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

static void select_stream(struct adding *a, const struct captured_region *region,
			  const struct stream *stream)
{
	a->region = region;
	a->stream = stream;
	for (unsigned int at = 0; at < region->rows * region->columns; at++) {
		unsigned int row = at / region->columns, column = at % region->columns;
		const char *stage = row_name(region, row), *event = column_title(region, column);

		a->values[at] = column ? NULL : total_for(a, SECONDS, stage, NULL, NULL);
		if (!column || !region_counts(region, stream, row, column))
			continue;
		a->values[at] = total_for(a, EVENTS, stage, "event", event);
		a->counted[at] = total_for(a, COUNTED, stage, "event", event);
	}
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		a->flagged[bit] = flag_is_known(region, bit) ?
					  total_for(a, FLAGGED, NULL, "flag", flag_name(bit)) :
					  NULL;
}

/* A short pass can be negative once the probes' cost is off, but a counter must never fall. */
static void add_pass(const struct pass *pass, void *data)
{
	struct adding *a = data;
	const struct captured_region *region = a->export->current;

	if (pass->stream != a->stream || region != a->region)
		select_stream(a, region, pass->stream);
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

/* A dropped pass belongs to no group, and may have matched a condition that no other pass has. */
static void add_drops(struct adding *a)
{
	const struct capture *capture = a->export->capture;
	bool *is_member = allocate(capture->stream_count, sizeof(*is_member));
	bool is_flow = capture->region_count && capture->regions->flow;
	const char *name = a->export->region;

	for_each_item(region, capture->regions, capture->region_count)
		for_each_item(member, region->members, region->member_count)
			is_member[member->stream->number] |= region_is_wanted(region, name);
	for (size_t i = 0; i < capture->stream_count; i++) {
		a->stream = capture->streams[i];
		if (is_member[i] || (!is_flow && (!name || !strcmp(name, a->stream->name))))
			total_for(a, DROPPED, NULL, NULL, NULL)->sum += (int64_t)a->stream->dropped;
	}
	free(is_member);
}

void totals_add(struct totals *totals, struct export *export)
{
	struct adding *a = allocate(1, sizeof(*a));

	a->totals = totals;
	a->export = export;
	for_each_item(region, export->capture->regions, export->capture->region_count) {
		if (!region_is_wanted(region, export->region))
			continue;
		for_each_item(member, region->members, region->member_count)
			if (member->passes || !(region->flow || region->key_count))
				select_stream(a, region, member->stream);
	}
	add_drops(a);
	a->region = NULL;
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
