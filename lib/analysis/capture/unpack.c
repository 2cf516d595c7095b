// SPDX-License-Identifier: MIT
/* The counts in a chunk's head bound its memory. Nothing in its frame is trusted. */
#include "analysis/capture/unpack.h"
#include "analysis/capture/tallies.h"

#include <stdlib.h>
#include <string.h>

static void *reserve(struct room *room, size_t bytes)
{
	if (room->memory && bytes <= room->bytes)
		return room->memory;
	free(room->memory);
	*room = (struct room){ malloc(bytes + 1), bytes };
	return room->memory;
}

static bool make_room(struct unpacker *u, const struct record_layout *layout)
{
	struct chunk_contents *c = &u->contents;

	if (!u->zstd)
		u->zstd = ZSTD_createDCtx();
	c->records = reserve(&u->records, c->count * record_bytes(layout));
	c->kept = reserve(&u->kept, c->thinning.passes ? c->count * sizeof(*c->kept) : 0);
	c->histograms = reserve(&u->histograms, c->thinning.histograms * sizeof(*c->histograms));
	c->buckets = reserve(&u->buckets, c->thinning.buckets * sizeof(*c->buckets));
	return u->zstd && c->records && c->kept && c->histograms && c->buckets &&
	       reserve(&u->frame, most_frame_bytes(layout, c));
}

static bool weights_add_up(const struct chunk_contents *c)
{
	uint64_t passes = 0;

	for (size_t i = 0; i < c->count; i++)
		passes += c->kept[i].weight;
	return passes == c->thinning.passes;
}

/* Returns 0, -ENOMEM or -EBADMSG. */
static int unpack_frame(struct unpacker *u, const struct stream *stream,
			const struct passes_chunk *chunk)
{
	struct chunk_contents *c = &u->contents;
	size_t bytes;
	struct column_reader reader;

	if (chunk->is_thinned)
		memcpy(&c->thinning, (char *)u->stored.memory + sizeof(u->payload),
		       sizeof(c->thinning));
	if (MAX(c->thinning.histograms, c->thinning.buckets) > MOST_PACKED_ROWS ||
	    chunk->is_thinned != (c->thinning.passes > 0))
		return -EBADMSG;
	if (!make_room(u, &stream->layout))
		return -ENOMEM;
	bytes = ZSTD_decompressDCtx(u->zstd, u->frame.memory, most_frame_bytes(&stream->layout, c),
				    (char *)u->stored.memory + chunk->records_at,
				    chunk->bytes - chunk->records_at);
	if (ZSTD_isError(bytes))
		return -EBADMSG;
	reader = (struct column_reader){ u->frame.memory,
					 .end = (uint8_t *)u->frame.memory + bytes };
	get_contents(&reader, &stream->layout, c);
	if (reader.failed ||
	    (chunk->is_thinned && !(weights_add_up(c) && histograms_are_sound(stream, c))))
		return -EBADMSG;
	return 0;
}

int unpack_chunk(struct unpacker *u, const struct capture *capture, struct passes_chunk *chunk,
		 struct rawpmu_error *error)
{
	const struct capture_file *file = &capture->files[chunk->file];
	char *stored = reserve(&u->stored, chunk->bytes);
	int result = stored ? read_payload(file,
					   &(struct payload_place){ chunk->offset, chunk->bytes,
								    chunk->crc },
					   chunk->verified, stored, error) :
			      out_of_memory(error);

	if (result)
		return result;
	chunk->verified = true;
	memcpy(&u->payload, stored, MIN(chunk->records_at, sizeof(u->payload)));
	u->contents = (struct chunk_contents){ stored + chunk->records_at, .count = chunk->stored };
	result = chunk->is_packed ? unpack_frame(u, capture->streams[chunk->stream], chunk) : 0;
	if (result == -EBADMSG)
		return file_is_damaged(file, chunk->offset - (off_t)sizeof(struct chunk_header),
				       "a chunk does not unpack to what its head says", error);
	return result ? out_of_memory(error) : 0;
}

void unpacker_free(struct unpacker *u)
{
	ZSTD_freeDCtx(u->zstd);
	free(u->stored.memory);
	free(u->frame.memory);
	free(u->records.memory);
	free(u->kept.memory);
	free(u->histograms.memory);
	free(u->buckets.memory);
}
