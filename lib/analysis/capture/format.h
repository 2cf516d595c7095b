/* SPDX-License-Identifier: MIT */
/* The capture file; docs/capture-format.md is its specification. */
#ifndef ANALYSIS_CAPTURE_FORMAT_H
#define ANALYSIS_CAPTURE_FORMAT_H

#include "common/format/record.h"

#include <zlib.h>

/* The last two bytes reveal a copy that has changed line endings. */
#define CAPTURE_MAGIC "RAWPMU\r\n"

#define CAPTURE_EXTENSION ".rawpmu"

enum { CAPTURE_VERSION = 2, CHUNK_MAX_BYTES = 4 << 20, CAPTURE_MAX_STREAMS = 1 << 16 };
enum chunk_type {
	CHUNK_STREAM = 1,
	CHUNK_VERSION_1_PASSES,
	CHUNK_END,
	CHUNK_PASSES,
	CHUNK_CLOCK,
	CHUNK_LOSS = 7,
	CHUNK_ORIGIN,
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
	uint16_t encoding;
	uint16_t contents; /* CONTAINS_* bits. In version 1 the records follow here. */
	uint64_t abandoned, unmatched; /* Since the stream's last chunk; see struct unrecorded. */
	uint64_t least_tsc, greatest_tsc; /* Of all the records' readings. */
	uint32_t count; /* Of the records, which follow. */
	uint32_t selection;
};

enum { ENCODING_PLAIN, ENCODING_PACKED };
enum { SELECTION_ALL, SELECTION_THINNED };
/* The second says that a pass so far has had other work of the hook's inside it. */
enum { CONTAINS_ARRIVALS = 1, CONTAINS_NESTING = 2 };

/* In a thinned chunk, this lies between the payload above and the packed frame. */
struct thinning_payload {
	int64_t slower_than_ns; /* Every slower pass is kept. The histograms have all the others. */
	uint32_t passes; /* How many the chunk stands for, from .first on. */
	uint32_t histograms, buckets, unused;
};

/* What a thinned chunk has beside each record. */
struct kept_record {
	/* Its sequence number less the last record's, or .first. Context can lie before that. */
	int32_t step;
	uint32_t weight;
	int64_t idle_ticks; /* Since the pass before it, or -1. */
};

/* One value of the passes that are not slow, and have the same flags. */
struct histogram_head {
	uint32_t flags, row, quantity; /* The quantity is 0 for time, or 1 plus an event's index. */
	uint32_t buckets; /* How many are in use. */
	int64_t least, greatest, sum;
};

struct histogram_bucket {
	uint32_t step; /* Its number less that of the one before, or of the least value's. */
	uint32_t passes;
};

/* Values up to 255 have a bucket each. The middle of any other is within 1/256 of its values. */
enum { THINNED_BITS = 7 };
/* The limit of the records, the histograms and the buckets of a packed chunk. */
enum { MOST_PACKED_ROWS = 1 << 16 };
enum {
	MOST_FRAME_BYTES =
		CHUNK_MAX_BYTES - sizeof(struct passes_payload) - sizeof(struct thinning_payload)
};

/* What a recorder's files begin with. */
struct origin_payload {
	uint64_t timebase; /* Files that have the same one share a TSC and the numbers of runs. */
	uint64_t recorder;
	uint64_t unix_ns; /* When the file was begun. */
	uint64_t part; /* Its place among its recorder's files. */
};

/* The last chunk may have this, so that a reader can pass over the whole file. */
struct end_payload {
	int64_t least_unix_ns, greatest_unix_ns; /* No pass begins outside these. */
};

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
