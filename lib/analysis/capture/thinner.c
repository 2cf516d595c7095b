// SPDX-License-Identifier: MIT
/*
 * The passes that are not slow are divided into consecutive strata, and one of each is kept at
 * random, with its stratum's size as its weight. So the weights add up exactly, and no rhythm of
 * the program can fall in step with the sample. The strata grow with the recording: a brief one
 * still has about a thousand passes for `explain`, and a long one stays small.
 */
#include "analysis/capture/thinner.h"
#include "analysis/capture/decoder.h"
#include "analysis/capture/histograms.h"
#include "common/support/array.h"
#include "common/support/hash.h"

enum { LEAST_STRATUM = 16, MOST_STRATUM = 1024, SAMPLE_WANTED = 1024 };
enum { MOST_CONTEXT_BYTES = 2 << 20, MOST_BUCKETS = MOST_PACKED_ROWS / 2, MOST_PASSES = 1 << 30 };

/* Its record follows it. */
struct item {
	uint64_t sequence;
	int64_t idle_ticks;
	uint32_t weight;
	uint32_t is_kept; /* For one in the history: it has been kept as its stratum's sample. */
};

struct thinner {
	struct stream stream; /* A copy whose events have the columns of .region. */
	struct captured_region region;
	struct selection selection;
	struct decoder decoder;
	struct histograms histograms;
	size_t item_bytes;

	char *history; /* The passes since the last slow one, by their sequence modulo .context. */
	unsigned int context, remembered;
	uint64_t next_sequence, last_end, seen, random;
	struct item *candidate; /* The sample of the stratum so far, which its weight counts. */

	/* The present chunk. */
	char *items;
	size_t count;
	struct thinning_payload thinning;
	struct range ticks;
};

struct thinner *thinner_new(const struct stream *stream, unsigned int context)
{
	struct thinner *t = calloc(1, sizeof(*t));

	if (!t)
		return NULL;
	t->stream = *stream;
	for (unsigned int i = 0; i < stream->event_count; i++)
		t->stream.events[i].column = 1 + i;
	t->region.rows = t->histograms.rows = 1 + stream->stage_count;
	t->region.columns = t->histograms.columns = 1 + counted_events(&stream->layout);
	t->selection = select_all(NULL, &t->region);
	t->decoder.selection = &t->selection;
	t->item_bytes = sizeof(struct item) + record_bytes(&stream->layout);
	t->context = MIN(context, MOST_CONTEXT_BYTES / record_bytes(&stream->layout));
	t->random = hash_of(stream->clock.start.tsc);
	t->history = calloc(t->context + 1, t->item_bytes);
	t->candidate = calloc(1, t->item_bytes);
	if (t->history && t->candidate)
		return t;
	thinner_free(t);
	return NULL;
}

void thinner_free(struct thinner *t)
{
	if (!t)
		return;
	histograms_free(&t->histograms);
	free(t->history);
	free(t->candidate);
	free(t->items);
	free(t);
}

static struct item *item_at(const struct thinner *t, char *items, size_t index)
{
	return (struct item *)(items + index * t->item_bytes);
}

static void fill_item(const struct thinner *t, struct item *item, struct item head,
		      const void *record)
{
	*item = head;
	memcpy(item + 1, record, t->item_bytes - sizeof(head));
}

static bool keep(struct thinner *t, struct item head, const void *record)
{
	if (!array_grow(&t->items, t->count, t->item_bytes))
		return false;
	fill_item(t, item_at(t, t->items, t->count++), head, record);
	return true;
}

static bool end_stratum(struct thinner *t)
{
	struct item sample = *t->candidate;

	t->candidate->weight = 0;
	if (sample.weight && t->context && t->next_sequence - sample.sequence <= t->remembered)
		item_at(t, t->history, sample.sequence % t->context)->is_kept = true;
	return !sample.weight || keep(t, sample, t->candidate + 1);
}

static bool add_slow(struct thinner *t, struct item head, const struct record *record)
{
	for (; t->remembered; t->remembered--) {
		const struct item *before =
			item_at(t, t->history, (head.sequence - t->remembered) % t->context);

		if (!before->is_kept && !keep(t, *before, before + 1))
			return false;
	}
	head.weight = 1;
	return keep(t, head, record);
}

static bool add_ordinary(struct thinner *t, struct item head, const struct record *record)
{
	uint32_t stratum = MAX(MIN(t->seen / SAMPLE_WANTED, MOST_STRATUM), LEAST_STRATUM);

	t->seen++;
	if (t->context) {
		fill_item(t, item_at(t, t->history, head.sequence % t->context), head, record);
		t->remembered += t->remembered < t->context;
	}
	head.weight = ++t->candidate->weight;
	if (!((hash_of(t->random += HASH_STEP) >> 32) * head.weight >> 32))
		fill_item(t, t->candidate, head, record);
	return histograms_add(&t->histograms, &t->decoder.pass) &&
	       (head.weight < stratum || end_stratum(t));
}

bool thinner_add(struct thinner *t, const struct record *record, uint64_t sequence,
		 const struct passes_payload *chunk, int64_t slower_than_ns)
{
	bool follows = t->last_end && sequence == t->next_sequence;
	bool idled = follows && chunk->one_in <= 1 && (t->thinning.passes || !chunk->dropped) &&
		     record->tsc[0] - t->last_end < MOST_TICKS;
	struct item head = { sequence,
			     .idle_ticks = idled ? (int64_t)(record->tsc[0] - t->last_end) : -1 };
	int64_t ns;

	if (!t->thinning.passes++)
		t->ticks = (struct range){ UINT64_MAX, 0 };
	t->thinning.slower_than_ns = slower_than_ns;
	range_add(&t->ticks, record->tsc[0]);
	range_add(&t->ticks, record->tsc[1]);
	t->remembered = follows ? t->remembered : 0;
	t->next_sequence = sequence + 1;
	t->last_end = record->tsc[1];
	decode_record(&t->decoder, &t->stream, record);
	ns = t->decoder.pass.values[0];
	return ns > slower_than_ns || ns == RAWPMU_NO_COUNT ? add_slow(t, head, record) :
							      add_ordinary(t, head, record);
}

bool thinner_is_full(const struct thinner *t)
{
	return t->count * t->item_bytes >= WANTED_CHUNK_BYTES ||
	       t->histograms.buckets_used >= MOST_BUCKETS || t->thinning.passes == MOST_PASSES;
}

static int by_sequence(const void *first, const void *second)
{
	const struct item *a = first, *b = second;

	return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

/* Leaves the bare records in place of the items. A sample may have been kept as context too. */
static bool take_records(struct thinner *t, uint64_t sequence, struct chunk_contents *c)
{
	size_t bytes = t->item_bytes - sizeof(struct item);

	c->records = t->items;
	c->kept = calloc(t->count, sizeof(*c->kept));
	if (!c->kept)
		return false;
	qsort(t->items, t->count, t->item_bytes, by_sequence);
	for (size_t i = 0; i < t->count; i++) {
		struct item item = *item_at(t, t->items, i);

		if (i && item.sequence == sequence) {
			c->kept[c->count - 1].weight += item.weight;
			continue;
		}
		c->kept[c->count] = (struct kept_record){ (int32_t)(item.sequence - sequence),
							  item.weight, item.idle_ticks };
		memmove(t->items + c->count++ * bytes, item_at(t, t->items, i) + 1, bytes);
		sequence = item.sequence;
	}
	return true;
}

void thinner_flush(struct thinner *t, struct capture_writer *writer, uint32_t stream,
		   const struct passes_payload *chunk)
{
	struct chunk_contents contents = { .thinning = t->thinning };
	struct passes_payload payload = *chunk;

	payload.least_tsc = t->ticks.least;
	payload.greatest_tsc = t->ticks.greatest;
	if (end_stratum(t) && take_records(t, chunk->first, &contents) &&
	    histograms_take(&t->histograms, &contents))
		writer_add_packed(writer, stream, &payload, &t->stream.layout, &contents);
	else
		writer->failure = writer->failure ?: ENOMEM;
	free(contents.kept);
	free(contents.histograms);
	free(contents.buckets);
	t->count = t->thinning.passes = 0;
}
