// SPDX-License-Identifier: MIT
#include "analysis/flow/records.h"
#include "common/support/array.h"

#define FIRST_CACHE_BYTES (4ULL << 20)
#define MOST_CACHE_BYTES (2ULL << 30)

/* A block that is wanted again before the cache has turned over so often should have stayed. */
enum { SOON_TURNS = 4 };

/* What the chunks so far have said of a stream. */
struct stream_end {
	size_t blocks; /* One more than its last block's number, or 0. */
	uint32_t one_in, lost;
};

static bool add_block(struct records *r, struct passes_chunk *chunk, struct stream_end *end)
{
	const struct stream *stream = r->capture->streams[chunk->stream];
	struct block block = { stream,
			       chunk,
			       r->count,
			       chunk->count,
			       record_bytes(&stream->layout),
			       NO_INDEX,
			       .starts_stream = !end->blocks };

	/* A change of the sampling leaves out an unknown number of the tags that it keeps. */
	end->lost += end->one_in && end->one_in != chunk->one_in ? UINT16_MAX : chunk->lost;
	end->lost = MIN(end->lost, UINT16_MAX);
	end->one_in = chunk->one_in;
	if (end->blocks)
		r->blocks[end->blocks - 1].precedes_loss = end->lost;
	if (!block.count)
		return true;
	block.lost = end->lost;
	if (!array_push(r->blocks, r->block_count, block))
		return false;
	if (end->blocks)
		r->blocks[end->blocks - 1].next = r->block_count - 1;
	end->blocks = r->block_count;
	end->lost = 0;
	r->count += block.count;
	return true;
}

static bool list_blocks(struct records *r, const struct captured_region *region)
{
	struct stream_end *ends = calloc(r->capture->stream_count, sizeof(*ends));
	bool listed = ends;

	for (size_t i = 0; i < region->chunk_count && listed; i++)
		listed = add_block(r, &region->chunks[i], &ends[region->chunks[i].stream]);
	free(ends);
	return listed;
}

int records_open(struct records *r, const struct capture *capture,
		 const struct captured_region *region, struct rawpmu_error *error)
{
	*r = (struct records){ .capture = capture, .most_cached_bytes = FIRST_CACHE_BYTES };
	if (region->passes >= INT32_MAX)
		return fail(error, E2BIG, "region '%s' has more than a flow's limit of %d passes",
			    region_title(region), INT32_MAX - 1);
	if (!list_blocks(r, region))
		return out_of_memory(error);
	r->zeros = calloc(1, CHUNK_MAX_BYTES);
	r->directory = calloc((r->count >> DIRECTORY_BITS) + 1, sizeof(*r->directory));
	if (!r->zeros || !r->directory)
		return out_of_memory(error);
	for (uint32_t index = 0, block = 0; index < r->count; index += BIT(DIRECTORY_BITS)) {
		while (index - r->blocks[block].first >= r->blocks[block].count)
			block++;
		r->directory[index >> DIRECTORY_BITS] = block;
	}
	return 0;
}

static size_t bytes_of(const struct block *block)
{
	return (size_t)block->count * block->record_bytes;
}

static void evict_oldest(struct records *r)
{
	struct block *block = r->oldest;

	r->oldest = block->newer;
	r->cached_bytes -= bytes_of(block);
	free(block->cached);
	block->cached = NULL;
	block->evicted_at = r->loaded_bytes;
}

const char *records_load(struct records *r, struct block *block)
{
	size_t bytes = bytes_of(block);

	if (block->evicted_at && r->most_cached_bytes < MOST_CACHE_BYTES &&
	    r->loaded_bytes - block->evicted_at < SOON_TURNS * r->most_cached_bytes)
		r->most_cached_bytes += bytes;
	while (r->oldest && r->cached_bytes + bytes > r->most_cached_bytes)
		evict_oldest(r);
	if (r->error.code || unpack_chunk(&r->unpacker, r->capture, block->chunk, &r->error))
		return r->zeros;
	block->cached = malloc(bytes);
	if (!block->cached) {
		set_error(&r->error, ENOMEM, "out of memory");
		return r->zeros;
	}
	if (r->capture->progress)
		r->capture->progress(r->capture, block->chunk->bytes);
	block->newer = NULL;
	*(r->oldest ? &r->newest->newer : &r->oldest) = block;
	r->newest = block;
	r->loaded_bytes += bytes;
	r->cached_bytes += bytes;
	return memcpy(block->cached,
		      record_of(r->unpacker.contents.records, &block->stream->layout,
				block->chunk->skipped),
		      bytes);
}

void records_close(struct records *r)
{
	while (r->oldest)
		evict_oldest(r);
	unpacker_free(&r->unpacker);
	free(r->blocks);
	free(r->directory);
	free(r->zeros);
}
