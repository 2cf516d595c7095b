// SPDX-License-Identifier: MIT
/*
 * A column is split into planes, each with one byte of every number. The low plane is noise and the
 * others are nearly constant, so each gets a zstd block, and with it an entropy table, of its own.
 */
#include "analysis/capture/columns.h"

#include <stdlib.h>
#include <string.h>

enum { HEAD_BYTES = sizeof(int64_t) + 1 };
/* A table costs more than it saves in a smaller plane. */
enum { LEAST_ROWS_FOR_A_BLOCK = 256 };
/* Short matches in noise are chance, and cost both time and bytes. */
enum { LEVEL = 1, LEAST_MATCH = 7, WINDOW_BITS = 17 };

size_t most_column_bytes(size_t columns, size_t row_bytes, size_t rows)
{
	return columns * HEAD_BYTES + row_bytes * rows;
}

struct column_writer *column_writer_new(void)
{
	struct column_writer *w = malloc(sizeof(*w));

	if (!w)
		return NULL;
	w->zstd = ZSTD_createCCtx();
	w->frame = (ZSTD_outBuffer){ malloc(MOST_FRAME_BYTES), MOST_FRAME_BYTES, 0 };
	if (!w->zstd || !w->frame.dst) {
		column_writer_free(w);
		return NULL;
	}
	ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_minMatch, LEAST_MATCH);
	ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_windowLog, WINDOW_BITS);
	return w;
}

void column_writer_free(struct column_writer *w)
{
	if (!w)
		return;
	ZSTD_freeCCtx(w->zstd);
	free(w->frame.dst);
	free(w);
}

static void compress_bytes(struct column_writer *w, const void *bytes, size_t size,
			   ZSTD_EndDirective then)
{
	ZSTD_inBuffer input = { bytes, size, 0 };

	w->failed = w->failed ||
		    ZSTD_isError(ZSTD_compressStream2(w->zstd, &w->frame, &input, then)) ||
		    w->frame.pos == w->frame.size;
}

void start_frame(struct column_writer *w)
{
	ZSTD_CCtx_reset(w->zstd, ZSTD_reset_session_only);
	w->frame.pos = 0;
	w->failed = false;
}

void put_bytes(struct column_writer *w, const void *bytes, size_t size)
{
	compress_bytes(w, bytes, size, ZSTD_e_continue);
}

void end_frame(struct column_writer *w)
{
	compress_bytes(w, NULL, 0, ZSTD_e_end);
}

static int64_t signed_at(const char *at, size_t width)
{
	int64_t wide;
	int32_t narrow;

	if (width == sizeof(wide)) {
		memcpy(&wide, at, sizeof(wide));
		return wide;
	}
	memcpy(&narrow, at, sizeof(narrow));
	return narrow;
}

void put_column(struct column_writer *w, struct column c)
{
	int64_t least = INT64_MAX, most = INT64_MIN;
	uint8_t planes = 0;

	if (!c.rows)
		return;
	for (size_t i = 0; i < c.rows; i++) {
		int64_t value = signed_at((const char *)c.first + i * c.stride, c.width);

		w->values[i] = value;
		least = MIN(least, value);
		most = MAX(most, value);
	}
	for (uint64_t range = (uint64_t)most - (uint64_t)least; range; range >>= 8)
		planes++;
	put_bytes(w, &least, sizeof(least));
	put_bytes(w, &planes, sizeof(planes));
	for (unsigned int plane = 0; plane < planes; plane++) {
		for (size_t i = 0; i < c.rows; i++)
			w->plane[i] = (w->values[i] - (uint64_t)least) >> 8 * plane;
		compress_bytes(w, w->plane, c.rows,
			       c.rows < LEAST_ROWS_FOR_A_BLOCK ? ZSTD_e_continue : ZSTD_e_flush);
	}
}

static const uint8_t *take(struct column_reader *r, size_t size)
{
	r->failed |= size > (size_t)(r->end - r->at);
	if (r->failed)
		return NULL;
	r->at += size;
	return r->at - size;
}

void get_bytes(struct column_reader *r, void *bytes, size_t size)
{
	const uint8_t *from = take(r, size);

	if (from)
		memcpy(bytes, from, size);
}

/* With constants for @width and @planes, each row takes a few instructions and no branch. */
static inline __attribute__((always_inline)) void
join_planes(struct column c, const uint8_t *bytes, uint64_t least, size_t width, size_t planes)
{
	for (size_t i = 0; i < c.rows; i++) {
		uint64_t value = least;

#pragma GCC unroll 4
		for (size_t plane = 0; plane < planes; plane++)
			value += (uint64_t)bytes[plane * c.rows + i] << 8 * plane;
		memcpy((char *)c.first + i * c.stride, &value, width);
	}
}

static inline __attribute__((always_inline)) void
join_any_planes(struct column c, const uint8_t *bytes, uint64_t least, size_t width, size_t planes)
{
	if (planes == 0)
		join_planes(c, bytes, least, width, 0);
	else if (planes == 1)
		join_planes(c, bytes, least, width, 1);
	else if (planes == 2)
		join_planes(c, bytes, least, width, 2);
	else if (planes == 3)
		join_planes(c, bytes, least, width, 3);
	else
		join_planes(c, bytes, least, width, planes);
}

void get_column(struct column_reader *r, struct column c)
{
	const uint8_t *bytes;
	uint64_t least = 0;
	uint8_t planes = 0;

	if (!c.rows)
		return;
	get_bytes(r, &least, sizeof(least));
	get_bytes(r, &planes, sizeof(planes));
	r->failed |= planes > c.width;
	bytes = take(r, planes * c.rows);
	if (bytes && c.width == sizeof(uint32_t))
		join_any_planes(c, bytes, least, sizeof(uint32_t), planes);
	else if (bytes)
		join_any_planes(c, bytes, least, sizeof(uint64_t), planes);
}
