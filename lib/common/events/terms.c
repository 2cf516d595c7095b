// SPDX-License-Identifier: MIT
#include "common/events/terms.h"
#include "common/support/text.h"

#include <string.h>

bool is_raw_encoding(const char *text)
{
	const char *digits = text + (has_prefix(text, "r0x") ? 3 : 1);

	return lower(*text) == 'r' && *digits && !digits[strspn(digits, "0123456789abcdefABCDEF")];
}

char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = 0;
	return text + 1;
}

char *next_part(char **rest, char separator)
{
	char *start = *rest, *at = start, quote = 0;

	for (; *at && (quote || *at != separator); at++)
		if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = (char)(quote ? 0 : *at);
	*rest = *at ? at + 1 : NULL;
	*at = 0;
	return trim(start);
}
