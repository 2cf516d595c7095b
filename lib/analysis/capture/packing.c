// SPDX-License-Identifier: MIT
/*
 * Readings are large and all different, but the steps between them are small and alike. What a
 * counter read at enter means nothing to any reader, and would cost as much as a stage.
 */
#include "analysis/capture/packing.h"

#include <string.h>

enum { TAG_WORD = offsetof(struct record, tag) / 8, HEAD_WORDS = sizeof(struct record) / 8 };
enum { THINNING_COLUMNS = 12 };

/* Where a record's parts are, worked out once for a chunk. */
struct shape {
	size_t counters, mark_counters, marks, bytes, values_at;
};

static struct shape shape_of(const struct record_layout *layout)
{
	return (struct shape){ layout->counters, layout->mark_counters, layout->marks,
			       record_bytes(layout), values_offset(layout) };
}

static uint32_t *mark_at(struct record *record, const struct shape *s, size_t mark)
{
	return (uint32_t *)(record + 1) + 2 * s->counters + mark * (1 + s->mark_counters);
}

/* Adds @sign times a word of the record before. The words hold fields of several types. */
static void add_word(struct record *record, const struct record *before, size_t word, int sign)
{
	uint64_t own, other;

	memcpy(&own, (char *)record + 8 * word, 8);
	memcpy(&other, (const char *)before + 8 * word, 8);
	own += (uint64_t)sign * other;
	memcpy((char *)record + 8 * word, &own, 8);
}

static void add_attachments(struct record *record, const struct record *before,
			    const struct shape *s, int sign)
{
	for (size_t word = TAG_WORD; word < HEAD_WORDS; word++)
		add_word(record, before, word, sign);
	for (size_t word = s->values_at / 8; word < s->bytes / 8; word++)
		add_word(record, before, word, sign);
}

static void make_differences(struct record *record, const struct record *before,
			     const struct shape *s)
{
	uint32_t *edges = (uint32_t *)(record + 1), last = record->tsc[0];

	record->tsc[1] -= record->tsc[0];
	for (size_t mark = 0; mark < s->marks; mark++) {
		uint32_t *ticks = mark_at(record, s, mark);

		*ticks -= last;
		last += *ticks;
		record->tsc[1] -= *ticks;
	}
	for (size_t counter = 0; counter < s->counters; counter++, edges += 2) {
		last = edges[0];
		for (size_t mark = 0; s->mark_counters && mark < s->marks; mark++) {
			uint32_t *count = mark_at(record, s, mark) + 1 + counter;

			*count -= last;
			last += *count;
		}
		edges[0] = 0;
		edges[1] -= last;
	}
	record->tsc[0] -= before->tsc[1];
	record->word[1] -= record->word[0];
	record->word[0] -= before->word[0];
	add_attachments(record, before, s, -1);
}

static void undo_differences(struct record *record, const struct record *before,
			     const struct shape *s)
{
	uint32_t *edges = (uint32_t *)(record + 1);
	uint64_t now = record->tsc[0] += before->tsc[1];

	record->word[0] += before->word[0];
	record->word[1] += record->word[0];
	add_attachments(record, before, s, 1);
	for (size_t mark = 0; mark < s->marks; mark++) {
		uint32_t *ticks = mark_at(record, s, mark);

		now += *ticks;
		*ticks = now;
	}
	record->tsc[1] += now;
	for (size_t counter = 0; counter < s->counters; counter++, edges += 2) {
		uint32_t last = edges[0];

		for (size_t mark = 0; s->mark_counters && mark < s->marks; mark++)
			last = mark_at(record, s, mark)[1 + counter] += last;
		edges[1] += last;
	}
}

/* The column that starts @at bytes into a record. The first record is stored whole. */
static struct column record_column(const struct chunk_contents *c, const struct shape *s, size_t at)
{
	return (struct column){ (char *)c->records + s->bytes + at,
				at < sizeof(struct record) || at >= s->values_at ? 8 : 4, s->bytes,
				c->count - 1 };
}

static struct column thinning_column(const struct chunk_contents *c, unsigned int index)
{
	size_t histograms = c->thinning.histograms, buckets = c->thinning.buckets;
	const struct column columns[THINNING_COLUMNS] = {
		COLUMN_OF(c->kept, step, c->count),
		COLUMN_OF(c->kept, weight, c->count),
		COLUMN_OF(c->kept, idle_ticks, c->count),
		COLUMN_OF(c->histograms, flags, histograms),
		COLUMN_OF(c->histograms, row, histograms),
		COLUMN_OF(c->histograms, quantity, histograms),
		COLUMN_OF(c->histograms, buckets, histograms),
		COLUMN_OF(c->histograms, least, histograms),
		COLUMN_OF(c->histograms, greatest, histograms),
		COLUMN_OF(c->histograms, sum, histograms),
		COLUMN_OF(c->buckets, step, buckets),
		COLUMN_OF(c->buckets, passes, buckets),
	};

	return columns[index];
}

void put_contents(struct column_writer *writer, const struct record_layout *layout,
		  const struct chunk_contents *c)
{
	struct shape s = shape_of(layout);

	start_frame(writer);
	for (size_t i = c->count; i > 1; i--)
		make_differences(record_of(c->records, layout, i - 1),
				 record_of(c->records, layout, i - 2), &s);
	put_bytes(writer, c->records, s.bytes);
	for (size_t at = 0; c->count > 1 && at < s.bytes; at += record_column(c, &s, at).width)
		put_column(writer, record_column(c, &s, at));
	for (unsigned int i = 0; c->thinning.passes && i < THINNING_COLUMNS; i++)
		put_column(writer, thinning_column(c, i));
	end_frame(writer);
}

void get_contents(struct column_reader *reader, const struct record_layout *layout,
		  const struct chunk_contents *c)
{
	struct shape s = shape_of(layout);
	char *record = c->records;

	get_bytes(reader, c->records, s.bytes);
	for (size_t at = 0; c->count > 1 && at < s.bytes; at += record_column(c, &s, at).width)
		get_column(reader, record_column(c, &s, at));
	for (unsigned int i = 0; c->thinning.passes && i < THINNING_COLUMNS; i++)
		get_column(reader, thinning_column(c, i));
	reader->failed |= reader->at != reader->end;
	for (size_t i = 1; i < c->count && !reader->failed; i++, record += s.bytes)
		undo_differences((struct record *)(record + s.bytes), (struct record *)record, &s);
}

size_t most_frame_bytes(const struct record_layout *layout, const struct chunk_contents *c)
{
	size_t bytes = record_bytes(layout);

	return most_column_bytes(bytes / 4 + THINNING_COLUMNS, bytes + sizeof(*c->kept), c->count) +
	       c->thinning.histograms * sizeof(*c->histograms) +
	       c->thinning.buckets * sizeof(*c->buckets);
}
