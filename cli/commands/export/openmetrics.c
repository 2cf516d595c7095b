// SPDX-License-Identifier: MIT
/* Cumulative histograms. No label holds a pid, so a series lives on through a restart. */
#include "commands/export/openmetrics.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "view/pass.h"

#include <inttypes.h>
#include <search.h>

/* The buckets' upper bounds in nanoseconds. They are closest at the lengths of hot paths. */
static const int64_t bounds[] = { 25,	 50,	75,    100,    150,	200,	 300,  400,
				  500,	 750,	1000,  1500,   2000,	3000,	 5000, 7500,
				  10000, 20000, 50000, 100000, 1000000, 10000000 };

enum family { SECONDS, EVENTS, COUNTED, FLAGGED, DROPPED, MADE, FAMILIES };

/* One series, with its labels as they are printed. */
struct total {
	enum family family;
	char *labels;
	uint64_t sum;
	uint64_t buckets[]; /* Only SECONDS has these: one for each bound, and one beyond. */
};

/* The totals that one stream's passes in one region are added to. */
struct stream_totals {
	struct total *flagged[FLAG_COUNT];
	struct {
		struct total *value, *counted;
	} cells[]; /* Indexed like a pass's values. */
};

struct adding {
	struct totals *totals;
	struct export *export;
	const struct captured_region *region;
	struct stream_totals **of_stream; /* By the stream's number, for .region. */
};

static void write_label(struct buffer *out, const char *key, const char *value)
{
	buffer_add(out, "%s%s=\"", out->length ? "," : "", key);
	while (*value) {
		const char *plain = value;

		while (*value && !strchr("\"\\\n", *value) && utf8_length(value))
			value += utf8_length(value);
		buffer_add(out, "%.*s", (int)(value - plain), plain);
		if (!*value)
			break;
		if (utf8_length(value))
			buffer_add(out, "\\%c", *value == '\n' ? 'n' : *value);
		else
			buffer_add(out, "\xef\xbf\xbd");
		value++;
	}
	buffer_add(out, "\"");
}

/* A label's name may have few characters, and the prefix keeps it apart from rawpmu's own. */
static void write_group_labels(struct buffer *out, const struct captured_region *region)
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

/* The labels that all of a stream's series start with. With no @region, they name its own. */
static char *stream_labels(const struct stream *stream, const struct captured_region *region)
{
	struct buffer labels = { 0 };

	write_label(&labels, "program", stream_value(stream, "program"));
	write_label(&labels, "region", region ? region->first->name : stream->name);
	if (region)
		write_group_labels(&labels, region);
	write_label(&labels, "backend", stream_value(stream, "backend"));
	if (stream->cpu.hybrid)
		write_label(&labels, "core_type", stream->cpu.unit);
	if (stream->cpu.emulated)
		write_label(&labels, "pmu", "emulated");
	return take_text(&labels);
}

static void free_total(void *data)
{
	struct total *total = data;

	free(total->labels);
	free(total);
}

static int by_series(const void *first, const void *second)
{
	const struct total *a = first, *b = second;

	return (int)a->family - (int)b->family ?: strcmp(a->labels, b->labels);
}

/* Finds or makes the series with these labels. @stage and @key may be NULL. */
static struct total *total_for(struct totals *totals, enum family family, const char *first_labels,
			       const char *stage, const char *key, const char *value)
{
	size_t buckets = family == SECONDS ? ARRAY_SIZE(bounds) + 1 : 0;
	struct total *total = allocate(1, sizeof(*total) + buckets * sizeof(*total->buckets));
	struct buffer labels = { 0 };
	struct total *found;

	buffer_add(&labels, "%s", first_labels);
	if (stage)
		write_label(&labels, "stage", stage);
	if (key)
		write_label(&labels, key, value);
	total->family = family;
	total->labels = take_text(&labels);
	found = *(struct total **)check_allocation(tsearch(total, &totals->tree, by_series));
	if (found == total)
		push(totals->series, totals->count, total);
	else
		free_total(total);
	return found;
}

static struct stream_totals *find_stream_totals(struct totals *totals,
						const struct captured_region *region,
						const struct stream *stream)
{
	size_t count = (size_t)region->rows * region->columns;
	struct stream_totals *to = allocate(1, sizeof(*to) + count * sizeof(*to->cells));
	SCOPED_TEXT(labels, stream_labels(stream, region));

	for (unsigned int at = 0; at < count; at++) {
		unsigned int row = at / region->columns, column = at % region->columns;
		const char *stage = row_name(region, row), *event = column_title(region, column);

		if (!column)
			to->cells[at].value = total_for(totals, SECONDS, labels, stage, NULL, NULL);
		if (!column || !region_counts(region, stream, row, column))
			continue;
		to->cells[at].value = total_for(totals, EVENTS, labels, stage, "event", event);
		to->cells[at].counted = total_for(totals, COUNTED, labels, stage, "event", event);
	}
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		if (flag_is_known(region, bit))
			to->flagged[bit] =
				total_for(totals, FLAGGED, labels, NULL, "flag", flag_name(bit));
	return to;
}

/* Streams take turns in a capture, so each one's series are looked up only once. */
static const struct stream_totals *totals_of(struct adding *a, const struct stream *stream)
{
	struct stream_totals **known = &a->of_stream[stream->number];

	if (!*known)
		*known = find_stream_totals(a->totals, a->region, stream);
	return *known;
}

static void end_region(struct adding *a)
{
	for (size_t i = 0; a->region && i < a->region->member_count; i++) {
		size_t number = a->region->members[i].stream->number;

		free(a->of_stream[number]);
		a->of_stream[number] = NULL;
	}
}

/* A recorded region has its series even while it has no pass. */
static void start_region(void *data)
{
	struct adding *a = data;
	const struct captured_region *region = a->export->current;

	end_region(a);
	a->region = region;
	for_each_item(member, region->members, region->member_count)
		if (member->passes || !(region->flow || region->key_count))
			totals_of(a, member->stream);
}

/* A short pass can be negative once the probes' cost is off, but a counter must never fall. */
static inline void add_value(const struct stream_totals *to, size_t index, int64_t value,
			     uint64_t times)
{
	struct total *total = to->cells[index].value;
	size_t bucket = 0;

	if (!total || value == RAWPMU_NO_COUNT)
		return;
	total->sum += MAX(value, 0) * times;
	if (total->family == EVENTS) {
		to->cells[index].counted->sum += times;
		return;
	}
	while (bucket < ARRAY_SIZE(bounds) && value > bounds[bucket])
		bucket++;
	total->buckets[bucket] += times;
}

static void add_tallied_value(const struct tallied_value *tallied, void *data)
{
	add_value(totals_of(data, tallied->stream), tallied->index, tallied->value, tallied->times);
}

static void add_flags(const struct pass *pass, void *data)
{
	const struct stream_totals *to = totals_of(data, pass->stream);

	for_each_bit(bit, pass->flags)
		if (to->flagged[bit])
			to->flagged[bit]->sum += pass->weight;
}

static void add_pass(const struct pass *pass, void *data)
{
	struct adding *a = data;
	const struct stream_totals *to = totals_of(a, pass->stream);

	if (pass->is_tallied)
		return;
	add_flags(pass, a);
	for (unsigned int i = 0; i < a->region->rows * a->region->columns; i++)
		add_value(to, i, pass->values[i], pass->weight);
}

static void add_stream_counts(struct totals *totals, const struct stream *stream)
{
	SCOPED_TEXT(labels, stream_labels(stream, NULL));

	total_for(totals, DROPPED, labels, NULL, NULL, NULL)->sum += stream->dropped;
	total_for(totals, MADE, labels, NULL, NULL, NULL)->sum += stream->made;
}

/* An unseen pass belongs to no group, and may have matched a condition that no other pass has. */
static void add_unseen_passes(struct adding *a)
{
	const struct capture *capture = a->export->capture;
	bool *is_member = allocate(capture->stream_count, sizeof(*is_member));
	bool is_flow = capture->region_count && capture->regions->flow;
	const char *name = a->export->region;

	for_each_item(region, capture->regions, capture->region_count)
		for_each_item(member, region->members, region->member_count)
			is_member[member->stream->number] |= region_is_wanted(region, name);
	for (size_t i = 0; i < capture->stream_count; i++) {
		const struct stream *stream = capture->streams[i];

		if (is_member[i] || (!is_flow && (!name || !strcmp(name, stream->name))))
			add_stream_counts(a->totals, stream);
	}
	free(is_member);
}

void totals_add(struct totals *totals, struct export *export)
{
	static const struct tally_visitor tallies = { add_tallied_value, add_flags };
	struct adding a = { totals, export,
			    .of_stream = allocate(export->capture->stream_count,
						  sizeof(struct stream_totals *)) };

	export->tallies = &tallies;
	export_passes(export, start_region, add_pass, &a);
	end_region(&a);
	add_unseen_passes(&a);
	free(a.of_stream);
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
			      "Time of a recorded pass, or of its stage, less the probes' own." },
		[EVENTS] = { "rawpmu_events", "Events in the passes that have a count." },
		[COUNTED] = { "rawpmu_counted_passes", "Passes that have a count of the event." },
		[FLAGGED] = { "rawpmu_flagged_passes",
			      "Passes with a flag, of those that the backend can see." },
		[DROPPED] = { "rawpmu_dropped_passes",
			      "Passes that were overwritten before they were read." },
		[MADE] = { "rawpmu_estimated_passes",
			   "Passes that were made, recorded or not. It is exact without sampling." },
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
					total->sum);
		}
	}
	fputs("# EOF\n", out);
}

void totals_free(struct totals *totals)
{
	tdestroy(totals->tree, free_total);
	free(totals->series);
}
