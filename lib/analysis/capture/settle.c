// SPDX-License-Identifier: MIT
/* A chunk's head says when its passes ran, so only one that an edge cuts through is unpacked. */
#include "analysis/capture/settle.h"
#include "analysis/capture/unpack.h"
#include "common/support/array.h"

enum { SECOND_NS = 1000000000 };

/* How far a stream's chunks have come. */
struct progress {
	uint64_t next_listed, next_wanted; /* The sequence numbers that follow those so far. */
	uint64_t recorder;
	int64_t unix_ns;
	bool has_begun;
};

struct settling {
	struct capture *capture;
	struct progress *streams;
	struct unpacker unpacker;
	struct rawpmu_error *error;
};

/* A chunk of version 1 does not say, and one with no passes is placed by the recorder's clock. */
static int find_times(struct settling *s, struct listed_chunk *c, struct window *times)
{
	const struct stream *stream = s->capture->streams[c->chunk.stream];
	int64_t first, last;

	if (!c->passes) {
		*times = c->clocked_ns == INT64_MIN ? (struct window){ times->from, INT64_MAX } :
						      (struct window){ c->clocked_ns - SECOND_NS,
								       c->clocked_ns + SECOND_NS };
		return 0;
	}
	if (c->chunk.records_at == VERSION_1_PAYLOAD_BYTES) {
		int result = unpack_chunk(&s->unpacker, s->capture, &c->chunk, s->error);

		if (result)
			return result;
		c->head.least_tsc = UINT64_MAX;
		for (size_t i = 0; i < c->head.count; i++) {
			const uint64_t *tsc =
				record_of(s->unpacker.contents.records, &stream->layout, i)->tsc;

			c->head.least_tsc = MIN(c->head.least_tsc, tsc[0]);
			c->head.greatest_tsc = MAX(c->head.greatest_tsc, MAX(tsc[0], tsc[1]));
		}
	}
	first = clock_unix_ns(&stream->clock, c->head.least_tsc);
	last = clock_unix_ns(&stream->clock, c->head.greatest_tsc);
	*times = (struct window){ MIN(first, last), MAX(first, last) };
	return 0;
}

/* Keeps the records from the first that is wanted to the last. */
static int cut_chunk(struct settling *s, struct listed_chunk *c, uint64_t least_sequence)
{
	const struct stream *stream = s->capture->streams[c->chunk.stream];
	const struct chunk_contents *contents = &s->unpacker.contents;
	struct passes_chunk *chunk = &c->chunk;
	uint64_t sequence = c->head.first, passes = 0;
	int result = unpack_chunk(&s->unpacker, s->capture, chunk, s->error);

	chunk->count = chunk->passes = 0;
	for (uint32_t i = 0; !result && i < chunk->stored; i++) {
		int64_t time = clock_unix_ns(
			&stream->clock, record_of(contents->records, &stream->layout, i)->tsc[0]);
		bool is_wanted;

		sequence += chunk->is_thinned ? contents->kept[i].step : i > 0;
		is_wanted = sequence >= least_sequence &&
			    window_meets(&s->capture->window, time, time);
		if (is_wanted && !chunk->count) {
			chunk->skipped = i;
			chunk->first_sequence = sequence;
			passes = 0;
		}
		passes += chunk->is_thinned ? contents->kept[i].weight : 1;
		if (is_wanted) {
			chunk->count = i + 1 - chunk->skipped;
			chunk->passes = passes;
		}
	}
	chunk->is_cut = true;
	return result;
}

/* What one recorder dropped, another may have saved or counted. */
static void share_losses(const struct progress *p, struct listed_chunk *c)
{
	c->head.dropped = MIN(c->head.dropped, c->head.first - MIN(p->next_listed, c->head.first));
	if (c->head.first < p->next_listed)
		c->head.abandoned = c->head.unmatched = 0;
}

static int add_to_totals(struct settling *s, struct listed_chunk *c, struct progress *p)
{
	struct stream *stream = s->capture->streams[c->chunk.stream];
	struct captured_region *region = &s->capture->regions[stream->region];
	const struct passes_payload *head = &c->head;
	struct passes_chunk *chunk = &c->chunk;

	chunk->earlier_passes = stream->passes;
	chunk->one_in = MAX(head->one_in, 1);
	chunk->lost = MIN(MAX(head->dropped, chunk->first_sequence - p->next_wanted), UINT16_MAX);
	p->next_wanted = head->first + c->passes;
	stream->passes += chunk->passes;
	region->passes += chunk->passes;
	stream->dropped += head->dropped;
	region->dropped += head->dropped;
	stream->abandoned += head->abandoned;
	region->abandoned += head->abandoned;
	stream->unmatched += head->unmatched;
	region->unmatched += head->unmatched;
	stream->made += (chunk->passes + head->dropped) * chunk->one_in;
	stream->smis = head->smis;
	stream->one_in = MAX(stream->one_in, head->one_in);
	region->has_arrivals |= head->contents & CONTAINS_ARRIVALS;
	region->has_nesting |= !!(head->contents & CONTAINS_NESTING);
	region->kept += chunk->count;
	region->is_thinned |= chunk->is_thinned;
	region->is_cut |= chunk->is_thinned && chunk->is_cut;
	region->cut_passes += chunk->is_thinned && chunk->is_cut ? chunk->passes : 0;
	region->slower_than_ns = MAX(region->slower_than_ns, c->slower_than_ns);
	return array_push(region->chunks, region->chunk_count, *chunk) ? 0 :
									 out_of_memory(s->error);
}

/* Passes go missing after the last that were saved, which a file that is not read may have. */
static int64_t earliest_loss(const struct settling *s, const struct listed_chunk *c,
			     const struct progress *p)
{
	const struct capture_file *file = &s->capture->files[c->chunk.file];
	int64_t since = p->has_begun ?
				p->unix_ns :
				(int64_t)s->capture->streams[c->chunk.stream]->clock.start.unix_ns;

	if (c->chunk.file && file->origin.recorder &&
	    file[-1].origin.recorder == file->origin.recorder)
		return MAX(since, (int64_t)file[-1].origin.unix_ns);
	return since;
}

static int settle_chunk(struct settling *s, struct listed_chunk *c)
{
	const struct stream *stream = s->capture->streams[c->chunk.stream];
	const struct window *window = &s->capture->window;
	struct progress *p = &s->streams[stream->number];
	uint64_t recorder = s->capture->files[c->chunk.file].origin.recorder;
	uint64_t seen = stream->has_origin && c->head.first < p->next_listed ? p->next_listed : 0;
	int64_t since = earliest_loss(s, c, p);
	struct window times = { since, since };
	int result = window_is_set(window) ? find_times(s, c, &times) : 0;

	if (p->has_begun && recorder != p->recorder)
		share_losses(p, c);
	*p = (struct progress){ MAX(p->next_listed, c->head.first + c->passes), p->next_wanted,
				recorder, c->passes ? times.to : MAX(since, times.from), true };
	c->chunk.first_sequence = c->head.first;
	if (result || !window_meets(window, MIN(since, times.from), times.to) ||
	    (seen && c->head.first + c->passes <= seen))
		return result;
	if (c->passes && window_meets(window, times.from, times.to)) {
		c->chunk.count = c->chunk.stored;
		c->chunk.passes = c->passes;
		if (seen || times.from < window->from || !window_meets(window, times.to, times.to))
			result = cut_chunk(s, c, seen);
	}
	/* A thinned chunk may have had passes in the window, though it has kept none. */
	if (result || (c->passes && !c->chunk.count && !c->head.dropped &&
		       !(c->chunk.is_thinned && c->chunk.is_cut)))
		return result;
	return add_to_totals(s, c, p);
}

static int by_stream_and_sequence(const void *first, const void *second)
{
	const struct listed_chunk *a = first, *b = second;

	if (a->chunk.stream != b->chunk.stream)
		return a->chunk.stream < b->chunk.stream ? -1 : 1;
	if (a->head.first != b->head.first)
		return a->head.first < b->head.first ? -1 : 1;
	if (a->chunk.file != b->chunk.file)
		return a->chunk.file < b->chunk.file ? -1 : 1;
	return (a->chunk.offset > b->chunk.offset) - (a->chunk.offset < b->chunk.offset);
}

/* A snapshot can reach further back than a recording that was begun before it. */
static void restore_order(struct settling *s, struct listing *listing)
{
	bool is_in_order = true;

	for_each_item(c, listing->chunks, listing->count) {
		uint64_t *last = &s->streams[c->chunk.stream].next_listed;

		is_in_order &= c->head.first >= *last ||
			       !s->capture->streams[c->chunk.stream]->has_origin;
		*last = c->head.first;
	}
	memset(s->streams, 0, s->capture->stream_count * sizeof(*s->streams));
	if (!is_in_order)
		qsort(listing->chunks, listing->count, sizeof(*listing->chunks),
		      by_stream_and_sequence);
}

int settle_chunks(struct capture *capture, struct listing *listing, struct rawpmu_error *error)
{
	struct settling s = { capture, calloc(capture->stream_count + 1, sizeof(*s.streams)),
			      .error = error };
	int result = 0;

	if (!s.streams)
		return out_of_memory(error);
	restore_order(&s, listing);
	for (size_t i = 0; i < listing->count && !result; i++)
		result = settle_chunk(&s, &listing->chunks[i]);
	unpacker_free(&s.unpacker);
	free(s.streams);
	return result;
}

int find_covered(struct capture *capture, struct listing *listing, struct window *covered,
		 struct rawpmu_error *error)
{
	struct settling s = { capture, .error = error };
	int result = 0;

	for (size_t i = 0; i < listing->count && !result; i++) {
		struct window times = *covered;

		if (listing->chunks[i].passes)
			result = find_times(&s, &listing->chunks[i], &times);
		*covered = (struct window){ MIN(covered->from, times.from),
					    MAX(covered->to, times.to) };
	}
	unpacker_free(&s.unpacker);
	return result;
}
