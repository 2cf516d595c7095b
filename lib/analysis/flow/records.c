// SPDX-License-Identifier: MIT
#include "analysis/flow/records.h"
#include "common/support/array.h"

#include <unistd.h>

enum { LEAST_SLOTS = 256, MOST_SLOTS = 4096, SLOTS_FOR_A_STREAM = 4 };

/* What the chunks so far have said of a stream. */
struct stream_end {
	size_t blocks; /* One more than its last block's number, or 0. */
	uint32_t one_in, lost;
};

static bool add_blocks(struct records *r, const struct passes_chunk *chunk, struct stream_end *end)
{
	const struct stream *stream = r->capture->streams[chunk->stream];
	uint32_t size = record_bytes(&stream->layout),
		 count = (chunk->bytes - chunk->records_at) / size;

	/* A change of the sampling leaves out an unknown number of the tags that it keeps. */
	end->lost += end->one_in && end->one_in != chunk->one_in ? UINT16_MAX : chunk->lost;
	end->lost = MIN(end->lost, UINT16_MAX);
	end->one_in = chunk->one_in;
	if (end->blocks)
		r->blocks[end->blocks - 1].precedes_loss = end->lost;
	for (uint32_t done = 0; done < count;) {
		struct block block = { stream,
				       chunk,
				       r->count,
				       MIN(count - done, BLOCK_BYTES / size),
				       size,
				       done,
				       NO_INDEX,
				       .starts_stream = !end->blocks,
				       .lost = end->lost };

		if (!array_push(r->blocks, r->block_count, block))
			return false;
		if (end->blocks)
			r->blocks[end->blocks - 1].next = r->block_count - 1;
		end->blocks = r->block_count;
		end->lost = 0;
		r->count += block.count;
		done += block.count;
	}
	return true;
}

static bool list_blocks(struct records *r, const struct captured_region *region)
{
	struct stream_end *ends = calloc(r->capture->stream_count, sizeof(*ends));
	bool listed = ends;

	for (size_t i = 0; i < region->chunk_count && listed; i++)
		listed = add_blocks(r, &region->chunks[i], &ends[region->chunks[i].stream]);
	free(ends);
	return listed;
}

int records_open(struct records *r, const struct capture *capture,
		 const struct captured_region *region, struct rawpmu_error *error)
{
	size_t slots = LEAST_SLOTS;

	*r = (struct records){ .capture = capture };
	if (region->passes >= INT32_MAX)
		return fail(error, E2BIG, "region '%s' has more than a flow's limit of %d passes",
			    region_title(region), INT32_MAX - 1);
	if (!list_blocks(r, region))
		return out_of_memory(error);
	while (slots < MOST_SLOTS && slots < SLOTS_FOR_A_STREAM * region->member_count)
		slots *= 2;
	r->slot_mask = slots - 1;
	r->cached = calloc(slots, sizeof(const struct block *));
	r->cache = calloc(MIN(slots, r->block_count + 1), BLOCK_BYTES);
	r->directory = calloc((r->count >> DIRECTORY_BITS) + 1, sizeof(*r->directory));
	if (!r->cached || !r->cache || !r->directory)
		return out_of_memory(error);
	for (uint32_t index = 0, block = 0; index < r->count; index += BIT(DIRECTORY_BITS)) {
		while (index - r->blocks[block].first >= r->blocks[block].count)
			block++;
		r->directory[index >> DIRECTORY_BITS] = block;
	}
	return 0;
}

void records_load(struct records *r, const struct block *block, size_t slot)
{
	size_t bytes = (size_t)block->count * block->record_bytes;
	char *to = r->cache + slot * BLOCK_BYTES;
	ssize_t got = pread(r->capture->fd, to, bytes,
			    block->chunk->offset + block->chunk->records_at +
				    (off_t)block->in_chunk * block->record_bytes);

	r->cached[slot] = block;
	if (r->capture->progress)
		r->capture->progress(r->capture, bytes);
	if ((size_t)got == bytes)
		return;
	if (!r->error.code)
		set_error(&r->error, got < 0 ? errno : EBADMSG, "cannot read %s: %s",
			  r->capture->path, got < 0 ? errno_text(errno) : "it has shrunk");
	memset(to, 0, bytes);
}

void records_close(struct records *r)
{
	free(r->blocks);
	free(r->directory);
	free(r->cached);
	free(r->cache);
}
