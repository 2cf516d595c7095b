/* SPDX-License-Identifier: MIT */
/* Strings, in ASCII whatever the host program's locale. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "common/support/base.h"
#include "common/support/suggest.h" /* for files that do not include it yet */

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

/* These ignore case. */
int compare_names(const char *a, const char *b);
bool same_name(const char *a, const char *b);
bool has_prefix(const char *text, const char *prefix);
bool contains(const char *text, const char *part);
/* Whether @name is an item of @list, which @separator divides. */
bool is_listed(const char *list, char separator, const char *name);

/* These pass over a byte-order mark and no-break spaces too. */
const char *skip_space(const char *text);
char *trim(char *text);

/* The whole of @text, in @base. Base 0 is hexadecimal after 0x, and otherwise decimal. */
bool parse_unsigned(const char *text, unsigned int base, uint64_t *value);
/* strtod() with a decimal point. */
double parse_double(const char *text, const char **end);

/* These cut what does not fit, and return whether everything did. */
bool copy_text(char *to, size_t size, const char *from);
bool append(char *to, size_t size, const char *format, ...) PRINTF(3);

/* The length of the valid UTF-8 character at @text, or 0. */
size_t utf8_length(const char *text);
/* Makes control characters and broken UTF-8 '?', so that a name cannot drive a terminal. */
char *make_printable(char *text);

/* Adds a printable line, unless it is there already. @owner has an array called notes. */
#define add_note(owner, ...) append_note((owner)->notes, sizeof((owner)->notes), __VA_ARGS__)
void append_note(char *notes, size_t size, const char *format, ...) PRINTF(3);

#endif
