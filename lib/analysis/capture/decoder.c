// SPDX-License-Identifier: MIT
/* The recording thread stores raw readings. This subtracts them, and takes off the probes' cost. */
#include "analysis/capture/decoder.h"
#include "analysis/capture/tallies.h"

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

/* Sets the pass's flags and returns its time, which is all that a selection looks at. */
static int64_t decode_time(struct decoder *d, const struct record *record)
{
	const struct record_layout *layout = &d->stream->layout;
	uint64_t ticks = record->tsc[1] - record->tsc[0];

	d->pass.flags = record_flags(record, layout, d->stream->perf);
	if (ticks >= MOST_TICKS ||
	    (layout->chosen_from && !can_be_chosen(layout, record_events(record, layout))))
		d->pass.flags |= RAWPMU_INVALID;
	if (ticks >= MOST_TICKS)
		return RAWPMU_NO_COUNT;
	return to_ns(d, (int64_t)ticks - *costs_of(d->stream, record, INTERVAL_PASS));
}

static inline void decode_identity(struct decoder *d, const struct record *record)
{
	const struct stream *stream = d->stream;
	struct pass *pass = &d->pass;

	pass->record = record;
	pass->tag = record->tag;
	pass->start_tsc = record->tsc[0];
	pass->end_tsc = record->tsc[1];
	if (!d->region->attached_count)
		return;
	for (unsigned int i = 0; i < stream->layout.values; i++)
		pass->attached[stream->value_places[i]] = record_values(record, &stream->layout)[i];
	attach_fields(d->region, pass);
}

/* Clean passes that read every counter all fill the same cells, so only others reset the rest. */
static void decode_table(struct decoder *d, const struct record *record, int64_t ns, bool only_time)
{
	const struct stream *stream = d->stream;
	const struct record_layout *layout = &stream->layout;
	struct pass *pass = &d->pass;
	uint32_t events = counts_hold(stream->perf, pass->flags) ? record_events(record, layout) :
								   0;

	if (pass->flags || layout->chosen_from)
		forget_values(d);
	if (ns == RAWPMU_NO_COUNT)
		return;

	pass->values[0] = ns;
	if (only_time)
		return;
	decode_counts(stream, record, layout, 0, layout->marks + 1, events,
		      costs_of(stream, record, INTERVAL_PASS), pass->values);
	if (!record_has_its_marks(record, layout))
		return;
	if (layout->marks && pass->end_tsc - pass->start_tsc <= UINT32_MAX)
		decode_stages(d, record, events);
	for (unsigned int column = 0; stream->stage_count == 1 && column < d->region->columns;
	     column++)
		pass->values[d->region->columns + column] = pass->values[column];
}

static int64_t ticks_since(uint64_t last_end, const struct record *record)
{
	uint64_t ticks = record->tsc[0] - last_end;

	return last_end && ticks < MOST_TICKS ? (int64_t)ticks : RAWPMU_NO_COUNT;
}

static void start_stream(struct decoder *d, const struct stream *stream)
{
	d->region = d->selection->region;
	d->stream = d->pass.stream = stream;
	d->pass.weight = 1;
	d->pass.is_tallied = false;
	d->ns_per_tick = 1e6 / (double)stream->tsc_khz;
	forget_values(d);
	for (unsigned int i = 0; i < d->region->attached_count; i++)
		d->pass.attached[i] = RAWPMU_NO_COUNT;
}

void decode_record(struct decoder *d, const struct stream *stream, const struct record *record)
{
	if (stream != d->stream)
		start_stream(d, stream);
	decode_identity(d, record);
	decode_table(d, record, decode_time(d, record), d->selection->only_time);
}

static bool is_kept(struct decoder *d, const struct record *record, int64_t ns)
{
	decode_identity(d, record);
	if (d->region->keeps_by_table)
		decode_table(d, record, ns, false);
	d->pass.values[0] = ns;
	return d->region->keeps(d->region, &d->pass);
}

static inline void visit_if_selected(struct decoder *d, const struct record *record, int64_t ns,
				     pass_visitor *visit, void *data)
{
	const struct selection *selection = d->selection;

	if (d->pass.position < selection->skipped || ns < selection->least_ns ||
	    (selection->clean && d->pass.flags) || (d->region->keeps && !is_kept(d, record, ns)) ||
	    (selection->screen && !selection->screen(&d->pass, ns, data)))
		return;
	decode_identity(d, record);
	decode_table(d, record, ns, selection->only_time);
	visit(&d->pass, data);
}

static void decode_thinned(struct decoder *d, const struct passes_chunk *chunk,
			   const struct unpacker *unpacked, pass_visitor *visit, void *data)
{
	const struct selection *selection = d->selection;
	const struct chunk_contents *contents = &unpacked->contents;
	struct pass *pass = &d->pass;
	int64_t position = (int64_t)pass->position;
	bool tallies = selection->tallies && !chunk->is_cut && !d->region->keeps &&
		       selection->least_ns == RAWPMU_NO_COUNT &&
		       pass->position >= selection->skipped;

	pass->sequence = unpacked->payload.first;
	for (uint32_t i = 0; i < chunk->skipped + chunk->count; i++) {
		const struct record *record = record_of(contents->records, &d->stream->layout, i);
		const struct kept_record *kept = &contents->kept[i];
		int64_t ns;

		pass->sequence += kept->step;
		if (i < chunk->skipped || !(kept->weight || selection->with_context))
			continue;
		ns = decode_time(d, record);
		pass->position =
			MAX((int64_t)(position + pass->sequence - chunk->first_sequence), 0);
		pass->idle_ticks = (uint64_t)kept->idle_ticks < MOST_TICKS ? kept->idle_ticks :
									     RAWPMU_NO_COUNT;
		pass->weight = kept->weight;
		pass->is_tallied = tallies && ns != RAWPMU_NO_COUNT &&
				   ns <= contents->thinning.slower_than_ns;
		visit_if_selected(d, record, ns, visit, data);
	}
	if (tallies)
		visit_histograms(selection, d->stream, contents, pass, data);
}

void decode_chunk(struct decoder *d, const struct passes_chunk *chunk,
		  const struct unpacker *unpacked, uint64_t *last_end, pass_visitor *visit,
		  void *data)
{
	const struct stream *stream = d->selection->capture->streams[chunk->stream];
	size_t size = record_bytes(&stream->layout);
	const char *at = (const char *)unpacked->contents.records + chunk->skipped * size;
	struct pass *pass = &d->pass;

	start_stream(d, stream);
	pass->sequence = chunk->first_sequence;
	pass->position = stream->earlier_passes + chunk->earlier_passes;
	/* Passes that were not recorded would look like idle time. */
	if (chunk->lost || chunk->one_in > 1 || chunk->is_thinned)
		*last_end = 0;
	if (chunk->is_thinned) {
		decode_thinned(d, chunk, unpacked, visit, data);
		return;
	}
	for (uint32_t i = 0; i < chunk->count;
	     i++, at += size, pass->sequence++, pass->position++) {
		const struct record *record = (const struct record *)at;

		pass->idle_ticks = ticks_since(*last_end, record);
		*last_end = chunk->one_in > 1 ? 0 : record->tsc[1];
		visit_if_selected(d, record, decode_time(d, record), visit, data);
	}
}
