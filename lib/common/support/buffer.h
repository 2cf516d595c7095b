/* SPDX-License-Identifier: MIT */
/* A string that grows as text is added to it. All zeros is an empty one. */
#ifndef COMMON_SUPPORT_BUFFER_H
#define COMMON_SUPPORT_BUFFER_H

#include "common/support/base.h"

#include <stdarg.h>

struct buffer {
	char *bytes;
	size_t length, capacity;
	bool failed; /* Memory ran out, so some text is missing. Later additions do nothing. */
};

/* Declares an empty buffer that is freed when its scope ends. */
#define SCOPED_BUFFER(name) struct buffer name __attribute__((cleanup(buffer_free))) = { 0 }

/* The arguments must not point into @buffer, since growing moves its text. */
void buffer_add(struct buffer *buffer, const char *format, ...) PRINTF(2);
void buffer_vadd(struct buffer *buffer, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
/* Adds one printable line, unless the buffer holds that text already. */
void buffer_add_note(struct buffer *buffer, const char *format, ...) PRINTF(2);
/* Adds an item to a list: ", " goes before it unless the buffer is empty. */
void buffer_add_item(struct buffer *buffer, const char *item);
/* Adds the numbers of the bits that are set in @mask, as in "0-3,6". */
void buffer_add_ranges(struct buffer *buffer, uint64_t mask);

/* The text, valid until the next change. If memory ran out, it is a message that says so. */
const char *buffer_text(const struct buffer *buffer) __attribute__((returns_nonnull));
/* Empties the buffer and returns its text, which the caller frees; NULL if memory ran out. */
char *buffer_take(struct buffer *buffer);
/* Leaves the buffer empty, and ready for use again. */
void buffer_free(struct buffer *buffer);

#endif
