// SPDX-License-Identifier: MIT
#include "os/memory.h"
#include "os/messages.h"

#include <stdio.h>

void die_of_memory(void)
{
	die(STATUS_UNMEASURED, "out of memory");
}

void *check_allocation(void *allocation)
{
	if (!allocation)
		die_of_memory();
	return allocation;
}

void *allocate(size_t count, size_t size)
{
	return check_allocation(calloc(MAX(count, 1), size));
}

char *vformat_text(const char *format, va_list arguments)
{
	char *text;

	return check_allocation(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = vformat_text(format, arguments);
	va_end(arguments);
	return text;
}

char *take_text(struct buffer *buffer)
{
	return check_allocation(buffer_take(buffer));
}
