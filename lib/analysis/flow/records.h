/* SPDX-License-Identifier: MIT */
/*
 * A region's records by their index, which counts them in the file's order. They are unpacked a
 * chunk at a time into a cache, which grows only if the order of access needs it to.
 */
#ifndef ANALYSIS_FLOW_RECORDS_H
#define ANALYSIS_FLOW_RECORDS_H

#include "analysis/capture/unpack.h"

#define NO_INDEX UINT32_MAX
enum { DIRECTORY_BITS = 6 };

/* The records of one chunk. */
struct block {
	const struct stream *stream;
	struct passes_chunk *chunk;
	uint32_t first, count; /* The index of its first record, and how many it has. */
	uint32_t record_bytes;
	uint32_t next; /* Its stream's next block, or NO_INDEX. */
	bool starts_stream;
	bool precedes_loss; /* Its thread's next passes are not recorded. */
	uint16_t lost; /* How many just before it are not, or at least how many. */

	char *cached; /* NULL unless its records are in the cache. */
	struct block *newer; /* The next that was cached. */
	uint64_t evicted_at; /* What .loaded_bytes was when it last left the cache, or 0. */
};

struct records {
	const struct capture *capture;
	struct block *blocks, *oldest, *newest;
	size_t block_count;
	uint32_t count;
	uint32_t *directory; /* The block of every 64th record. */
	uint64_t loaded_bytes, cached_bytes, most_cached_bytes;
	struct unpacker unpacker;
	char *zeros;
	struct rawpmu_error error; /* The first failure to read. Records are zeros after it. */
};

/* The records must be closed even on failure. */
int records_open(struct records *records, const struct capture *capture,
		 const struct captured_region *region, struct rawpmu_error *error);
void records_close(struct records *records);
/* Only record_in() calls this. */
const char *records_load(struct records *records, struct block *block);

static inline const struct block *block_of(const struct records *records, uint32_t index)
{
	const struct block *block = &records->blocks[records->directory[index >> DIRECTORY_BITS]];

	while (index - block->first >= block->count)
		block++;
	return block;
}

/* The record is valid until the next call for the same @records. */
static inline const struct record *record_in(struct records *records, const struct block *block,
					     uint32_t index)
{
	const char *bytes = block->cached;

	if (unlikely(!bytes))
		bytes = records_load(records, &records->blocks[block - records->blocks]);
	return (const struct record *)(bytes +
				       (size_t)(index - block->first) * block->record_bytes);
}

static inline const struct record *record_at(struct records *records, uint32_t index)
{
	return record_in(records, block_of(records, index), index);
}

/* As in struct pass. */
static inline uint64_t position_in(const struct block *block, uint32_t index)
{
	return block->stream->earlier_passes + block->chunk->earlier_passes +
	       (index - block->first);
}

/* Whether the thread's pass before this one may not be the record before it. */
static inline bool follows_unrecorded(const struct block *block, uint32_t index)
{
	return block->chunk->one_in > 1 || (index == block->first && block->lost);
}

#endif
