/* SPDX-License-Identifier: MIT */
/* Reading the fields of a perf.data file, which may be unaligned or cut short. */
#ifndef ANALYSIS_PROFILE_CURSOR_H
#define ANALYSIS_PROFILE_CURSOR_H

#include "common/support/base.h"

#include <linux/perf_event.h>
#include <string.h>

/* A read past the cursor's end gives 0 and sets .overran, so one check can follow many reads. */
struct cursor {
	const char *at;
	size_t left;
	bool overran;
};

static inline const char *cursor_skip(struct cursor *cursor, uint64_t bytes)
{
	const char *at = cursor->at;

	cursor->overran |= bytes > cursor->left || !at;
	if (cursor->overran)
		return NULL;
	cursor->at += bytes;
	cursor->left -= bytes;
	return at;
}

static inline uint64_t cursor_take(struct cursor *cursor, size_t bytes)
{
	const char *at = cursor_skip(cursor, bytes);
	uint64_t value = 0;

	if (at)
		memcpy(&value, at, bytes);
	return value;
}

/* Takes the next @bytes as a cursor of their own. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t bytes)
{
	const char *at = cursor_skip(cursor, bytes);

	return (struct cursor){ at, at ? bytes : 0, !at };
}

/* Returns the string that starts here, or NULL if it has no end. */
static inline const char *cursor_string(struct cursor cursor)
{
	return !cursor.overran && cursor.left && memchr(cursor.at, 0, cursor.left) ? cursor.at :
										     NULL;
}

static inline struct perf_event_header record_header(const char *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}

static inline struct cursor record_body(const char *record)
{
	size_t header = sizeof(struct perf_event_header);

	return (struct cursor){ record + header, record_header(record).size - header, false };
}

#endif
