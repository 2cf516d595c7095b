// SPDX-License-Identifier: MIT
#include "cli.h"

#include <stdarg.h>
#include <stdlib.h>

void die_of_memory(void)
{
	die(STATUS_UNMEASURED, "out of memory");
}

void *must(void *allocation)
{
	if (!allocation)
		die_of_memory();
	return allocation;
}

void *allocate(size_t count, size_t size)
{
	return must(calloc(MAX(count, 1), size));
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return must(text);
}
