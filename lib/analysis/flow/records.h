/* SPDX-License-Identifier: MIT */
/*
 * A region's records by their index, which counts them in the file's order. They are read in small
 * blocks through a cache, so any order of access takes linear time and bounded memory.
 */
#ifndef ANALYSIS_FLOW_RECORDS_H
#define ANALYSIS_FLOW_RECORDS_H

#include "analysis/capture/capture.h"

#define NO_INDEX UINT32_MAX
enum { BLOCK_BYTES = 16 << 10, DIRECTORY_BITS = 6 };

/* Some records that lie together in one chunk. */
struct block {
	const struct stream *stream;
	const struct passes_chunk *chunk;
	uint32_t first, count; /* The index of its first record, and how many it has. */
	uint32_t record_bytes, in_chunk; /* The second counts the chunk's records before it. */
	uint32_t next; /* Its stream's next block, or NO_INDEX. */
	bool starts_stream;
	bool precedes_loss; /* Its thread's next passes are not recorded. */
	uint16_t lost; /* How many just before it are not, or at least how many. */
};

struct records {
	const struct capture *capture;
	struct block *blocks;
	size_t block_count, slot_mask;
	uint32_t count;
	uint32_t *directory; /* The block of every 64th record. */
	const struct block **cached; /* The block in each slot of the cache. */
	char *cache;
	struct rawpmu_error error; /* The first failure to read. Records are zeros after it. */
};

/* It checks no checksum. The records must be closed even on failure. */
int records_open(struct records *records, const struct capture *capture,
		 const struct captured_region *region, struct rawpmu_error *error);
void records_close(struct records *records);
/* Only record_in() calls this. */
void records_load(struct records *records, const struct block *block, size_t slot);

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
	size_t slot = (size_t)(block - records->blocks) & records->slot_mask;

	if (unlikely(records->cached[slot] != block))
		records_load(records, block, slot);
	return (const struct record *)(records->cache + slot * BLOCK_BYTES +
				       (size_t)(index - block->first) * block->record_bytes);
}

static inline const struct record *record_at(struct records *records, uint32_t index)
{
	return record_in(records, block_of(records, index), index);
}

/* As in struct pass. */
static inline uint64_t position_in(const struct block *block, uint32_t index)
{
	return block->stream->earlier_passes + block->chunk->earlier_passes + block->in_chunk +
	       (index - block->first);
}

/* Whether the thread's pass before this one may not be the record before it. */
static inline bool follows_unrecorded(const struct block *block, uint32_t index)
{
	return block->chunk->one_in > 1 || (index == block->first && block->lost);
}

#endif
