// SPDX-License-Identifier: MIT
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for @more bytes and the terminator. */
static bool reserve(struct buffer *buffer, size_t more)
{
	size_t needed = buffer->length + more + 1;
	char *bytes;

	if (needed <= buffer->capacity)
		return true;
	bytes = realloc(buffer->bytes, 2 * needed);
	if (!bytes)
		return false;
	buffer->bytes = bytes;
	buffer->capacity = 2 * needed;
	return true;
}

void buffer_vadd(struct buffer *buffer, const char *format, va_list arguments)
{
	va_list copy;
	int length;

	va_copy(copy, arguments);
	length = vsnprintf(NULL, 0, format, copy);
	va_end(copy);
	buffer->failed = buffer->failed || length < 0 || !reserve(buffer, length);
	if (!buffer->failed)
		buffer->length +=
			vsnprintf(buffer->bytes + buffer->length, length + 1UL, format, arguments);
}

void buffer_add(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(buffer, format, arguments);
	va_end(arguments);
}

void buffer_add_note(struct buffer *buffer, const char *format, ...)
{
	SCOPED_BUFFER(line);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&line, format, arguments);
	va_end(arguments);
	if (line.failed)
		buffer->failed = true;
	else if (!strstr(buffer_text(buffer), make_printable(line.bytes)))
		buffer_add(buffer, "%s\n", line.bytes);
}

void buffer_add_item(struct buffer *buffer, const char *item)
{
	buffer_add(buffer, "%s%s", buffer->length ? ", " : "", item);
}

void buffer_add_ranges(struct buffer *buffer, uint64_t mask)
{
	uint64_t firsts = mask & ~(mask << 1), lasts = mask & ~(mask >> 1);
	const char *comma = "";

	for_each_bit(bit, firsts | lasts) {
		buffer_add(buffer, "%s%d", firsts & BIT(bit) ? comma : "-", (int)bit);
		comma = ",";
	}
}

const char *buffer_text(const struct buffer *buffer)
{
	if (buffer->failed)
		return "(this text was lost: out of memory)";
	return buffer->bytes ? buffer->bytes : "";
}

char *buffer_take(struct buffer *buffer)
{
	char *text = NULL;

	/* An empty buffer has no bytes until some are reserved. */
	if (!buffer->failed && reserve(buffer, 0)) {
		text = buffer->bytes;
		text[buffer->length] = 0;
		buffer->bytes = NULL;
	}
	buffer_free(buffer);
	return text;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
