/* SPDX-License-Identifier: MIT */
/* Stores a capture's passes again, as the recorder would have. */
#ifndef TESTS_SUPPORT_REPACK_H
#define TESTS_SUPPORT_REPACK_H

#include "tests/support/synthetic.h"
#include "analysis/capture/pending.h"
#include "analysis/capture/unpack.h"
#include "common/support/array.h"

/* A threshold of 0 keeps every pass. With @often, no chunk is left to fill. */
static inline struct capture repack(const struct capture *from, int64_t slower_than_ns,
				    unsigned int context, bool often)
{
	struct pending *pending = calloc(from->stream_count, sizeof(*pending));
	struct unpacker unpacker = { 0 };
	struct capture_writer writer;

	writer_start(&writer, memfd_create("repacked", 0));
	for (size_t i = 0; i < from->stream_count; i++) {
		const struct stream *stream = from->streams[i];

		pending[i] = (struct pending){ stream, context,
					       writer_add_stream(&writer, stream->run,
								 stream->description,
								 stream->description_bytes),
					       .slower_than_ns = slower_than_ns };
	}
	for_each_item(region, from->regions, from->region_count) {
		for (size_t i = 0; i < region->chunk_count; i++) {
			struct passes_chunk *chunk = &region->chunks[i];

			if (unpack_chunk(&unpacker, from, chunk, NULL))
				abort();
			unpacker.payload.least_tsc = unpacker.payload.greatest_tsc = 0;
			pending_add(&pending[chunk->stream], &writer, &unpacker.payload,
				    unpacker.contents.records, unpacker.contents.count);
			if (often)
				pending_flush(&pending[chunk->stream], &writer);
		}
	}
	for (size_t i = 0; i < from->stream_count; i++) {
		pending_flush(&pending[i], &writer);
		pending_free(&pending[i]);
	}
	unpacker_free(&unpacker);
	free(pending);
	return finish_and_open(&writer, "repacked");
}

#endif
