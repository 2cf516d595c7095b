/* SPDX-License-Identifier: MIT */
/* The capture file; docs/capture-format.md is its specification. */
#ifndef CAPTURE_FORMAT_H
#define CAPTURE_FORMAT_H

#include "common/format/record.h"

#include <zlib.h>

/* The last two bytes show up a copy that has changed line endings. */
#define CAPTURE_MAGIC "RAWPMU\r\n"

enum { CAPTURE_VERSION = 1, CHUNK_MAX_BYTES = 4 << 20, CAPTURE_MAX_STREAMS = 1 << 16 };
enum chunk_type { CHUNK_STREAM = 1, CHUNK_PASSES, CHUNK_END };

struct capture_header {
	char magic[8];
	uint32_t version, crc; /* of what comes before it */
};

struct chunk_header {
	uint32_t type, stream, bytes;
	uint32_t payload_crc, crc; /* the last, of what comes before it */
};

struct stream_payload {
	uint32_t run, unused; /* the description follows */
};

struct passes_payload {
	uint64_t first; /* the first record's place among all that the thread wrote */
	uint64_t dropped; /* since the stream's last chunk */
	uint64_t smis;
	uint32_t one_in, unused; /* the records follow */
};

static inline uint32_t checksum(uint32_t so_far, const void *bytes, size_t size)
{
	return size ? crc32(so_far, bytes, size) : so_far;
}

#endif
