// SPDX-License-Identifier: MIT
/*
 * A region's chunks are read in slices, which threads take in turn. Where a slice ends depends only
 * on the file, so each pass reads the same however many threads there are.
 */
#include "analysis/capture/passes.h"
#include "analysis/capture/decoder.h"
#include "analysis/capture/unpack.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLICE_BYTES = 2 << 20 };

struct reading {
	const struct selection *selection;
	pass_visitor *visit;
	pthread_mutex_t lock; /* It guards the fields below, and the capture's progress. */
	size_t next_chunk;
	int result;
	struct rawpmu_error *error;
};

struct reader {
	struct reading *reading;
	void *data;
	pthread_t thread;
	struct decoder decoder;
	struct rawpmu_error error;
};

struct slice {
	size_t first, end, bytes;
};

/* When a stream's latest pass ended. It holds only in the slice that ends at .slice_end. */
struct last_end {
	size_t slice_end;
	uint64_t tsc;
};

static size_t unpacked_bytes(const struct capture *capture, const struct passes_chunk *chunk)
{
	return MAX((size_t)chunk->stored * record_bytes(&capture->streams[chunk->stream]->layout),
		   chunk->bytes);
}

/* Reports on the slice that was read, and replaces it with the next. False if none is left. */
static bool next_slice(struct reader *reader, int result, struct slice *slice)
{
	struct reading *reading = reader->reading;
	const struct captured_region *region = reading->selection->region;
	const struct capture *capture = reading->selection->capture;

	pthread_mutex_lock(&reading->lock);
	if (slice->bytes && capture->progress)
		capture->progress(capture, slice->bytes);
	if (result && !reading->result)
		reading->result = fail(reading->error, -result, "%s", reader->error.text);
	*slice = (struct slice){ reading->next_chunk, reading->next_chunk, 0 };
	for (size_t bytes = 0;
	     !reading->result && slice->end < region->chunk_count && bytes < SLICE_BYTES;)
		bytes += unpacked_bytes(capture, &region->chunks[slice->end++]);
	reading->next_chunk = slice->end;
	pthread_mutex_unlock(&reading->lock);
	return slice->first < slice->end;
}

static int read_slice(struct reader *reader, struct slice *slice, struct unpacker *unpacker,
		      struct last_end *ends)
{
	const struct selection *selection = reader->reading->selection;
	const struct captured_region *region = selection->region;

	for (size_t i = slice->first; i < slice->end; i++) {
		struct passes_chunk *chunk = &region->chunks[i];
		const struct stream *stream = selection->capture->streams[chunk->stream];
		struct last_end *end =
			&ends[find_member(region->members, region->member_count, stream) -
			      region->members];
		int result;

		if (selection->run != ANY_RUN && selection->run != (int)stream->run)
			continue;
		result = unpack_chunk(unpacker, selection->capture, chunk, &reader->error);
		if (result)
			return result;
		if (end->slice_end != slice->end)
			*end = (struct last_end){ slice->end, 0 };
		decode_chunk(&reader->decoder, chunk, unpacker, &end->tsc, reader->reading->visit,
			     reader->data);
		slice->bytes += chunk->bytes;
	}
	return 0;
}

static void *read_slices(void *data)
{
	struct reader *reader = data;
	struct last_end *ends =
		calloc(reader->reading->selection->region->member_count, sizeof(*ends));
	struct unpacker unpacker = { 0 };
	int result = ends ? 0 : out_of_memory(&reader->error);
	struct slice slice = { 0 };

	while (next_slice(reader, result, &slice) && !result)
		result = read_slice(reader, &slice, &unpacker, ends);
	unpacker_free(&unpacker);
	free(ends);
	return NULL;
}

unsigned int useful_threads(const struct selection *selection)
{
	size_t bytes = 0;

	for (size_t i = 0; !selection->source && i < selection->region->chunk_count; i++)
		bytes += unpacked_bytes(selection->capture, &selection->region->chunks[i]);
	return MAX(MIN(selection->threads, bytes / SLICE_BYTES), 1);
}

int each_pass_at_once(const struct selection *selection, unsigned int threads, pass_visitor *visit,
		      void *data, size_t data_size, struct rawpmu_error *error)
{
	struct reading reading = { selection, visit, PTHREAD_MUTEX_INITIALIZER, .error = error };
	unsigned int started = 1;
	struct reader *readers;

	if (selection->source)
		return selection->source(selection, visit, data);
	if (selection->region->read_messages)
		return selection->region->read_messages(selection, visit, data, error);
	readers = calloc(threads, sizeof(*readers));
	if (!readers)
		return out_of_memory(error);
	for (unsigned int i = 0; i < threads; i++) {
		readers[i].reading = &reading;
		readers[i].data = i ? (char *)data + i * data_size : data;
		readers[i].decoder.selection = selection;
	}
	/* If a thread cannot start, the others read its share. */
	while (started < threads &&
	       !pthread_create(&readers[started].thread, NULL, read_slices, &readers[started]))
		started++;
	read_slices(readers);
	while (--started)
		pthread_join(readers[started].thread, NULL);
	free(readers);
	return reading.result;
}

int each_pass(const struct selection *selection, pass_visitor *visit, void *data,
	      struct rawpmu_error *error)
{
	return each_pass_at_once(selection, 1, visit, data, 0, error);
}

int64_t pass_unix_ns(const struct pass *pass)
{
	const struct pass *first = pass->hops ? pass->hops[0] : pass;

	return clock_unix_ns(&first->stream->clock, first->start_tsc);
}

int64_t pass_arrival(const struct pass *pass)
{
	const struct pass *first = pass->hops ? pass->hops[0] : pass;

	return record_arrival(first->record, (int64_t)first->stream->clock.start.unix_ns);
}
