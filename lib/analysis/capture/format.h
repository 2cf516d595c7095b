/* SPDX-License-Identifier: MIT */
/* The capture file; docs/capture-format.md is its specification. */
#ifndef ANALYSIS_CAPTURE_FORMAT_H
#define ANALYSIS_CAPTURE_FORMAT_H

#include "common/format/record.h"

#include <zlib.h>

/* The last two bytes reveal a copy that has changed line endings. */
#define CAPTURE_MAGIC "RAWPMU\r\n"

enum { CAPTURE_VERSION = 2, CHUNK_MAX_BYTES = 4 << 20, CAPTURE_MAX_STREAMS = 1 << 16 };
enum chunk_type {
	CHUNK_STREAM = 1,
	CHUNK_VERSION_1_PASSES,
	CHUNK_END,
	CHUNK_PASSES,
	CHUNK_CLOCK,
	CHUNK_LOSS = 7,
};

struct capture_header {
	char magic[8];
	uint32_t version, crc; /* The CRC covers the fields before it. */
};

struct chunk_header {
	uint32_t type, stream, bytes;
	uint32_t payload_crc, crc; /* The second CRC covers the fields before it. */
};

struct stream_payload {
	uint32_t run, unused; /* The description follows. */
};

struct passes_payload {
	uint64_t first; /* The first record's place among all that the thread wrote. */
	uint64_t dropped; /* Passes lost since the stream's last chunk. */
	uint64_t smis;
	uint32_t one_in;
	uint16_t encoding; /* 0 for plain records. */
	uint16_t contents; /* CONTAINS_ARRIVALS, or 0. In version 1 the records follow here. */
	uint64_t abandoned, unmatched; /* Since the stream's last chunk; see struct unrecorded. */
	uint64_t least_tsc, greatest_tsc; /* Of all the records' readings. */
	uint32_t count; /* Of the records, which follow. */
	uint32_t selection; /* 0 if they are all the passes that the thread recorded. */
};

enum { CONTAINS_ARRIVALS = 1 };

/* One moment, on the TSC and in Unix time. */
struct clock_pair {
	uint64_t tsc, unix_ns;
	uint64_t uncertainty; /* The Unix time was read within half this many ticks of .tsc. */
};

enum { VERSION_1_PAYLOAD_BYTES = offsetof(struct passes_payload, abandoned) };

static inline uint32_t checksum(uint32_t so_far, const void *bytes, size_t size)
{
	return size ? crc32(so_far, bytes, size) : so_far;
}

#endif
