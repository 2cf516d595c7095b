// SPDX-License-Identifier: MIT
#include "common/support/json_read.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

/* Without parent links, jsmn takes quadratic time over a long array. */
#define JSMN_PARENT_LINKS
#define JSMN_STATIC
#define JSMN_STRICT
#include <jsmn.h>

const char *json_member(const struct json_object *object, const char *key)
{
	for (size_t i = 0; i < object->count; i++)
		if (*object->keys[i] == *key && !strcmp(object->keys[i], key))
			return object->values[i];
	return NULL;
}

/*
 * Unescapes a token in place. The tables hold only names and descriptions, so an escaped control
 * character may become a space, and an escaped character beyond ASCII a '?'.
 */
static const char *unescape(char *text, const jsmntok_t *token)
{
	char *start = text + token->start, *to;

	text[token->end] = 0;
	to = token->type == JSMN_STRING ? strchr(start, '\\') : NULL;
	if (!to)
		return start;
	for (const char *from = to; *from; from++) {
		if (*from != '\\') {
			*to++ = *from;
		} else if (*++from == 'u') {
			char digits[5] = { from[1], from[2], from[3], from[4] };
			uint64_t code;

			parse_unsigned(digits, 16, &code);
			*to++ = (char)(code >= ' ' && code <= '~' ? code : '?');
			from += 4;
		} else {
			*to++ = (char)(is_word_character(*from) ? ' ' : *from);
		}
	}
	*to = 0;
	return start;
}

static bool is_flat_member(const jsmntok_t *key, const jsmntok_t *end)
{
	return key + 1 < end && key->type == JSMN_STRING && key->size == 1 && !key[1].size &&
	       (key[1].type == JSMN_STRING || key[1].type == JSMN_PRIMITIVE);
}

static int visit_all(char *text, const jsmntok_t *at, const jsmntok_t *end, json_visitor *visit,
		     void *data, struct rawpmu_error *error)
{
	int result = 0;

	if (at == end || at++->type != JSMN_ARRAY)
		return fail(error, EBADMSG, "it is not a JSON array");
	while (at < end && !result) {
		struct json_object object;
		int start = at->start;

		if (at->type != JSMN_OBJECT || at->parent || at->size > JSON_MAX_MEMBERS)
			return fail(error, EBADMSG,
				    "byte %d should start an object of at most %d members", start,
				    JSON_MAX_MEMBERS);
		object.count = at++->size;
		for (size_t i = 0; i < object.count; i++, at += 2) {
			if (!is_flat_member(at, end))
				return fail(error, EBADMSG, "the object at byte %d is not flat",
					    start);
			object.keys[i] = unescape(text, at);
			object.values[i] = unescape(text, at + 1);
		}
		result = visit(&object, data, error);
	}
	return result;
}

int json_each_object(char *text, json_visitor *visit, void *data, struct rawpmu_error *error)
{
	size_t length, capacity = 0;
	jsmntok_t *tokens = NULL;
	int result = JSMN_ERROR_NOMEM;
	jsmn_parser parser;

	text += skip_space(text) - text;
	length = strlen(text);
	jsmn_init(&parser);
	while (result == JSMN_ERROR_NOMEM) {
		jsmntok_t *grown;

		capacity = capacity ? 2 * capacity : length / 16 + 16;
		grown = reallocarray(tokens, capacity, sizeof(*tokens));
		if (!grown) {
			free(tokens);
			return out_of_memory(error);
		}
		tokens = grown;
		result = jsmn_parse(&parser, text, length, tokens, capacity);
	}
	if (result == JSMN_ERROR_PART)
		result = fail(error, EBADMSG, "the JSON is cut short");
	else if (result < 0)
		result = fail(error, EBADMSG, "the JSON is not valid at byte %u", parser.pos);
	else
		result = visit_all(text, tokens, tokens + parser.toknext, visit, data, error);
	free(tokens);
	return result;
}
