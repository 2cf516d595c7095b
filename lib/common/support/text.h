/* SPDX-License-Identifier: MIT */
/* Strings, in ASCII whatever the host program's locale. */
#ifndef COMMON_SUPPORT_TEXT_H
#define COMMON_SUPPORT_TEXT_H

#include "common/support/base.h"

static inline char lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_word_character(char c)
{
	return is_digit(c) || c == '_' || (lower(c) >= 'a' && lower(c) <= 'z');
}

static inline bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Makes @text lower case in place, and returns it. */
char *make_lower(char *text);

/* These five comparisons ignore case. */
int compare_names(const char *a, const char *b);
bool same_name(const char *a, const char *b);
bool has_prefix(const char *text, const char *prefix);
bool contains(const char *text, const char *part);
/* Whether @name is an item of @list, which @separator divides. */
bool is_listed(const char *list, char separator, const char *name);

/* To these two, a byte-order mark and a no-break space are white space too. */
const char *skip_space(const char *text);
char *trim(char *text);

/* Parses all of @text in @base. Base 0 means hexadecimal after 0x, and otherwise decimal. */
bool parse_unsigned(const char *text, unsigned int base, uint64_t *value);
/* strtod(), with '.' as the decimal point under any locale. */
double parse_double(const char *text, const char **end);

/* Copies as much of @from as fits in @size bytes, and returns whether all of it did. */
bool copy_text(char *to, size_t size, const char *from);

/* Returns the length of the valid UTF-8 character at @text, or 0. */
size_t utf8_length(const char *text);
/* Replaces control characters and broken UTF-8 with '?', so that no name can drive a terminal. */
char *make_printable(char *text);

#endif
