// SPDX-License-Identifier: MIT
#include "common/support/base.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void set_error(struct rawpmu_error *error, int code, const char *format, ...)
{
	char text[sizeof(error->text)];
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	if (vsnprintf(text, sizeof(text), format, arguments) >= (int)sizeof(text))
		memcpy(text + sizeof(text) - 4, "...", 4);
	va_end(arguments);
	error->code = code;
	memcpy(error->text, text, strlen(text) + 1);
}

const char *errno_text(int code)
{
	/* For the C locale, newlocale() returns a static object, which need not be freed. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);

	return plain ? strerror_l(code, plain) : "unknown error";
}
