/* SPDX-License-Identifier: MIT */
/* Columns of numbers in one zstd frame. docs/capture-format.md has their layout. */
#ifndef ANALYSIS_CAPTURE_COLUMNS_H
#define ANALYSIS_CAPTURE_COLUMNS_H

#include "analysis/capture/format.h"

#include <zstd.h>

/* One field of each row of a table. */
struct column {
	void *first;
	size_t width, stride, rows; /* The width is 4 or 8 bytes. */
};

#define COLUMN_OF(table, field, rows) \
	((struct column){ &(table)->field, sizeof((table)->field), sizeof(*(table)), rows })

/* The most that so many columns can unpack to, if a row has @row_bytes. */
size_t most_column_bytes(size_t columns, size_t row_bytes, size_t rows);

struct column_writer {
	ZSTD_CCtx *zstd;
	ZSTD_outBuffer frame;
	bool failed; /* Memory ran out, or the frame does not fit in a chunk. */
	uint64_t values[MOST_PACKED_ROWS];
	uint8_t plane[MOST_PACKED_ROWS];
};

/* NULL if memory ran out. */
struct column_writer *column_writer_new(void);
void column_writer_free(struct column_writer *writer);
void start_frame(struct column_writer *writer);
void put_bytes(struct column_writer *writer, const void *bytes, size_t size);
void put_column(struct column_writer *writer, struct column column);
void end_frame(struct column_writer *writer);

/* What is left of an unpacked frame. */
struct column_reader {
	const uint8_t *at, *end;
	bool failed; /* A column was malformed or cut short. */
};

void get_bytes(struct column_reader *reader, void *bytes, size_t size);
void get_column(struct column_reader *reader, struct column column);

#endif
