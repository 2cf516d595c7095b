// SPDX-License-Identifier: MIT
/* The recording thread stores raw readings. This subtracts them, and takes off the probes' cost. */
#include "analysis/capture/passes.h"
#include "common/cpu/tsc.h"

#include <stdlib.h>

/* A longer pass is marked invalid: it cannot be real, and sums of such times could overflow. */
#define MOST_TICKS BIT(52)

struct decoder {
	const struct captured_region *region;
	const struct stream *stream;
	double ns_per_tick;
	struct pass pass;
};

static int64_t to_ns(const struct decoder *d, int64_t ticks)
{
	double ns = (double)ticks * d->ns_per_tick;

	return (int64_t)(ns + __builtin_copysign(0.5, ns));
}

static const int64_t *costs_of(const struct stream *stream, const struct record *record,
			       enum interval interval)
{
	size_t kind = record_probe_kind(record);

	kind = kind < stream->probe_kinds ? kind : PROBE_RELEASED;
	return stream->costs +
	       (kind * INTERVALS + interval) * (1 + counted_events(&stream->layout));
}

/* Fills in a row with the counts of @events between two of the pass's points. */
static inline void decode_counts(const struct stream *stream, const struct record *record,
				 const struct record_layout *layout, unsigned int from,
				 unsigned int to, uint32_t events, const int64_t *costs,
				 int64_t *row)
{
	unsigned int quantity = 1;

	for_each_bit(event, events)
		row[stream->events[event].column] =
			record_difference(record, layout, from, to, quantity++) - costs[1 + event];
}

static void decode_stages(struct decoder *d, const struct record *record, uint32_t events)
{
	const struct stream *stream = d->stream;
	const struct record_layout layout = stream->layout;

	for (unsigned int stage = 0; stage <= layout.marks; stage++) {
		const int64_t *costs = costs_of(stream, record, interval_of(&layout, stage));
		int64_t *row = &d->pass.values[(size_t)(1 + stage) * d->region->columns];

		row[0] = to_ns(d,
			       record_difference(record, &layout, stage, stage + 1, 0) - costs[0]);
		decode_counts(stream, record, &layout, stage, stage + 1,
			      layout.mark_counters ? events : 0, costs, row);
	}
}

static void forget_values(struct decoder *d)
{
	for (unsigned int i = 0; i < d->region->rows * d->region->columns; i++)
		d->pass.values[i] = RAWPMU_NO_COUNT;
}

static bool can_be_chosen(const struct record_layout *layout, uint32_t events)
{
	return !(events >> layout->chosen_from) &&
	       (unsigned int)__builtin_popcount(events) == layout->counters;
}

/* Clean passes that read every counter all fill the same cells, so only others reset the rest. */
static void decode(struct decoder *d, const struct record *record)
{
	const struct stream *stream = d->stream;
	const struct record_layout *layout = &stream->layout;
	const int64_t *costs = costs_of(stream, record, INTERVAL_PASS);
	uint64_t ticks = record->tsc[1] - record->tsc[0];
	struct pass *pass = &d->pass;
	uint32_t events = record_events(record, layout);

	pass->flags = record_flags(record, layout, stream->perf);
	if (ticks >= MOST_TICKS || (layout->chosen_from && !can_be_chosen(layout, events)))
		pass->flags |= RAWPMU_INVALID;
	pass->record = record;
	pass->tag = record->tag;
	pass->start_tsc = record->tsc[0];
	pass->end_tsc = record->tsc[1];
	if (!counts_hold(stream->perf, pass->flags))
		events = 0;
	if (pass->flags || layout->chosen_from)
		forget_values(d);
	if (ticks >= MOST_TICKS)
		return;

	pass->values[0] = to_ns(d, (int64_t)ticks - costs[0]);
	decode_counts(stream, record, layout, 0, layout->marks + 1, events, costs, pass->values);
	if (record->cursor != cursor_after(layout, layout->marks))
		return;
	if (layout->marks && ticks <= UINT32_MAX)
		decode_stages(d, record, events);
	for (unsigned int column = 0; stream->stage_count == 1 && column < d->region->columns;
	     column++)
		pass->values[d->region->columns + column] = pass->values[column];
}

static void visit_chunk(struct decoder *d, const struct selection *selection,
			const struct passes_payload *payload, const struct passes_chunk *chunk,
			pass_visitor *visit, void *data)
{
	size_t size = record_bytes(&d->stream->layout);

	d->ns_per_tick = 1e6 / (double)d->stream->tsc_khz;
	d->pass.stream = d->stream;
	d->pass.sequence = payload->first;
	forget_values(d);
	for (size_t at = chunk->records_at; at < chunk->bytes; at += size, d->pass.sequence++) {
		decode(d, (const struct record *)((const char *)payload + at));
		if (!(selection->clean && d->pass.flags) &&
		    d->pass.values[0] >= selection->least_ns)
			visit(&d->pass, data);
	}
}

static int read_passes(const struct selection *selection, pass_visitor *visit, void *data,
		       struct rawpmu_error *error)
{
	const struct capture *capture = selection->capture;
	struct decoder *d = calloc(1, sizeof(*d));
	void *payload = malloc(CHUNK_MAX_BYTES);
	int result = d && payload ? 0 : out_of_memory(error);

	for (size_t i = 0; !result && i < selection->region->chunk_count; i++) {
		struct passes_chunk *chunk = &selection->region->chunks[i];

		d->region = selection->region;
		d->stream = capture->streams[chunk->stream];
		if (selection->run != ANY_RUN && selection->run != (int)d->stream->run)
			continue;
		result = capture_read_chunk(capture, chunk, payload, error);
		if (!result)
			visit_chunk(d, selection, payload, chunk, visit, data);
		if (capture->progress)
			capture->progress(capture, chunk->bytes);
	}
	free(payload);
	free(d);
	return result;
}

int each_pass(const struct selection *selection, pass_visitor *visit, void *data,
	      struct rawpmu_error *error)
{
	if (selection->source)
		return selection->source(selection, visit, data);
	return read_passes(selection, visit, data, error);
}

int64_t pass_unix_ns(const struct pass *pass)
{
	const struct stream *stream = pass->stream;
	int64_t ticks = (int64_t)(pass->start_tsc - stream->start_tsc);

	ticks = MAX(MIN(ticks, (int64_t)MOST_TICKS), -(int64_t)MOST_TICKS);
	return (int64_t)(stream->start_unix_ns + (uint64_t)ticks_to_ns(ticks, stream->tsc_khz));
}
