// SPDX-License-Identifier: MIT
#include "common/support/text.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

char *make_lower(char *text)
{
	for (char *at = text; *at; at++)
		*at = lower(*at);
	return text;
}

int compare_names(const char *a, const char *b)
{
	for (; *a && lower(*a) == lower(*b); a++)
		b++;
	return (unsigned char)lower(*a) - (unsigned char)lower(*b);
}

bool same_name(const char *a, const char *b)
{
	return !compare_names(a, b);
}

bool has_prefix(const char *text, const char *prefix)
{
	for (; *prefix && lower(*text) == lower(*prefix); prefix++)
		text++;
	return !*prefix;
}

bool contains(const char *text, const char *part)
{
	for (; *text; text++)
		if (has_prefix(text, part))
			return true;
	return !*part;
}

bool is_listed(const char *list, char separator, const char *name)
{
	size_t length = strlen(name);

	for (const char *item = list; length && item; item = strchr(item, separator)) {
		item += *item == separator;
		if (has_prefix(item, name) && (!item[length] || item[length] == separator))
			return true;
	}
	return false;
}

/* Returns the length in bytes of the white-space character at @text, or 0. */
static size_t space_length(const char *text)
{
	if (is_space(*text))
		return 1;
	if (!strncmp(text, "\xc2\xa0", 2))
		return 2;
	return strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
}

const char *skip_space(const char *text)
{
	for (size_t length; (length = space_length(text));)
		text += length;
	return text;
}

char *trim(char *text)
{
	char *start = text + (skip_space(text) - text), *end = start;

	for (char *at = start; *at;) {
		size_t length = space_length(at);

		at += length ? length : 1;
		if (!length)
			end = at;
	}
	*end = 0;
	return start;
}

bool parse_unsigned(const char *text, unsigned int base, uint64_t *value)
{
	if (base != 10 && has_prefix(text, "0x")) {
		text += 2;
		base = 16;
	}
	base = base ? base : 10;
	*value = 0;
	do {
		char c = lower(*text);
		unsigned int digit = is_digit(c) ? c - '0' : c >= 'a' ? c - 'a' + 10 : 99;

		if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	} while (*++text);
	return true;
}

double parse_double(const char *text, const char **end)
{
	char *stop;
	double value = strtod_l(text, &stop, newlocale(LC_ALL_MASK, "C", (locale_t)0));

	*end = stop;
	return value;
}

bool copy_text(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = 0;
	return !from[length];
}

size_t utf8_length(const char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = __builtin_clz(~((uint32_t)*bytes << 24));
	uint32_t code = *bytes & (0x7f >> length);

	if (length < 2 || length > 4)
		return !length;
	for (size_t i = 1; i < length; i++) {
		if (bytes[i] >> 6 != 2)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	/* Overlong forms, codes beyond Unicode and surrogates are not valid. */
	return code >= least[length] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? length : 0;
}

char *make_printable(char *text)
{
	for (char *at = text; *at;) {
		size_t length = utf8_length(at);
		unsigned char first = *at;

		/* The last test is for the C1 controls, U+0080 to U+009F. */
		if (!length || first < ' ' || first == 0x7f ||
		    (first == 0xc2 && (unsigned char)at[1] < 0xa0))
			*at++ = '?';
		else
			at += length;
	}
	return text;
}
