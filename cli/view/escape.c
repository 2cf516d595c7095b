// SPDX-License-Identifier: MIT
#include "view/escape.h"
#include "common/support/text.h"
#include "os/memory.h"

void print_markup(FILE *out, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = vformat_text(format, arguments);
	va_end(arguments);
	for (const char *at = make_printable(text); *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			putc(*at, out);
	}
	free(text);
}

/* A spreadsheet would run a cell that starts like a formula, so such a one gets an apostrophe. */
void print_csv(FILE *out, const char *text, const char *separator)
{
	bool formula = *text && strchr("=+-@\t\r", *text),
	     quoted = strpbrk(text, ";\"\r\n") || strstr(text, separator);

	fprintf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
	for (; *text; text++)
		fwrite_unlocked(*text == '"' ? "\"\"" : text, 1, 1 + (*text == '"'), out);
	fputs_unlocked(quoted ? "\"" : "", out);
}
