// SPDX-License-Identifier: MIT
#include "os/cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>

static int huge_pages_as_found;

void forgo_huge_pages(void)
{
	huge_pages_as_found = prctl(PR_GET_THP_DISABLE, 0UL, 0UL, 0UL, 0UL);
	if (huge_pages_as_found >= 0)
		prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
}

/* Bit 0 says that they were disabled, and the others how. */
void restore_huge_pages(void)
{
	if (huge_pages_as_found >= 0)
		prctl(PR_SET_THP_DISABLE, huge_pages_as_found & 1UL, huge_pages_as_found & ~1UL,
		      0UL, 0UL);
}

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
