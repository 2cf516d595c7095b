// SPDX-License-Identifier: MIT
#include "analysis/functions/short_names.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

enum { FITTING_LENGTH = 64 };

#define OPERATOR "operator"
#define ANONYMOUS "(anonymous namespace)"

/* Lists of template arguments that are nested deeper than these become <...>. */
struct brevity {
	int name_depth, parameter_depth;
};

enum { NO_PARAMETERS = -1 };

/* Returns the length of the token at @at. An operator's brackets and spaces are part of it. */
static size_t token_length(const char *at)
{
	size_t length = 0;

	if (!strncmp(at, ANONYMOUS, strlen(ANONYMOUS)))
		return strlen(ANONYMOUS);
	if (!strncmp(at, "->", 2))
		return 2;
	while (is_word_character(at[length]))
		length++;
	if (length != strlen(OPERATOR) || strncmp(at, OPERATOR, length) != 0)
		return length ?: 1;
	if (!strncmp(at + length, "()", 2))
		return length + 2;
	length += strspn(at + length, "<>=-");
	return length + (at[length] == ' ');
}

/* Returns what follows the bracket that closes the one at @at. */
static const char *after_brackets(const char *at)
{
	char open = *at, close = open == '<' ? '>' : ')';
	int depth = 0;

	do {
		/* An expression among a template's arguments may hold any sign. */
		if (open == '<' && *at == '(') {
			at += strcspn(at, ")");
			continue;
		}
		depth += (*at == open) - (*at == close);
		at += token_length(at);
	} while (depth && *at);
	return at;
}

/* Only a template's name has a return type, which ends at the last space before its parameters. */
static const char *after_return_type(const char *name)
{
	const char *start = name, *at = name;

	while (*at && *at != '{' && (*at != '(' || token_length(at) > 1 || at == start)) {
		if (!strncmp(at, OPERATOR " ", strlen(OPERATOR " ")))
			return start;
		if (*at == ' ')
			start = at + 1;
		at = *at == '<' || (*at == '(' && token_length(at) == 1) ? after_brackets(at) :
									   at + token_length(at);
	}
	return *at == '(' ? start : name;
}

/* In Rust's <Type as Trait>::method, the brackets hold no arguments. */
static bool opens_arguments(const char *name, const char *at)
{
	return *at == '<' && at > name && !strchr("<&", at[-1]) && strncmp(at, "<impl ", 6) != 0;
}

static char *abbreviate(const char *name, struct brevity brevity)
{
	const char *ends[2] = { NULL }; /* of the lists of arguments that are open */
	const char *parameters_end = name;
	struct buffer text = { 0 };
	int depth = 0;

	for (const char *at = name; *at;) {
		size_t length = token_length(at);
		bool is_list = opens_arguments(name, at);
		bool is_parameters = *at == '(' && length == 1 && at[1] != ')';
		int most = at < parameters_end ? brevity.parameter_depth : brevity.name_depth;

		while (depth && at >= ends[depth - 1])
			depth--;
		if (is_list ? depth >= most :
			      is_parameters && brevity.parameter_depth == NO_PARAMETERS) {
			buffer_add(&text, is_list ? "<...>" : "(...)");
			at = after_brackets(at);
			continue;
		}
		if (is_list)
			ends[depth++] = after_brackets(at);
		if (is_parameters && at >= parameters_end)
			parameters_end = after_brackets(at);
		buffer_add(&text, "%.*s", (int)length, at);
		at += length;
	}
	return buffer_take(&text);
}

char *short_name(const char *name)
{
	static const struct brevity steps[] = {
		{ 2, 2 }, { 1, 1 }, { 1, 0 }, { 0, 0 }, { 1, NO_PARAMETERS }, { 0, NO_PARAMETERS },
	};
	char *text = strdup(name);

	for (size_t i = 0; i < ARRAY_SIZE(steps) && text && strlen(text) > FITTING_LENGTH; i++) {
		free(text);
		text = abbreviate(after_return_type(name), steps[i]);
	}
	return text;
}
