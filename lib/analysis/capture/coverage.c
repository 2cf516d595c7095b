// SPDX-License-Identifier: MIT
#include "analysis/capture/coverage.h"
#include "common/support/text.h"

#include <stdio.h>
#include <string.h>

/* A description is not trusted, and a list is searched for each name that is added. */
enum { NAME_BYTES = 64, LIST_BYTES = 2048 };

static unsigned int number_of(const struct stream *stream, const char *key, uint64_t most)
{
	uint64_t number;

	return parse_unsigned(stream_value(stream, key), 10, &number) ? MIN(number, most) : 0;
}

unsigned int survey_turn_of(const struct stream *stream)
{
	return number_of(stream, "survey.turn", UINT32_MAX);
}

unsigned int survey_sets_of(const struct stream *stream)
{
	return number_of(stream, "survey.sets", UINT8_MAX);
}

/* Adds to @to each item of @list that neither it nor @except has, with @separator between. */
static void add_names(struct buffer *to, const char *separator, const char *list,
		      const char *except)
{
	for (size_t length; *list && to->length < LIST_BYTES; list += length + !!list[length]) {
		char name[NAME_BYTES];

		length = strcspn(list, ",");
		snprintf(name, sizeof(name), "%.*s", (int)MIN(length, sizeof(name) - 1), list);
		if (length && !is_listed(buffer_text(to), ',', name) &&
		    !is_listed(except, ',', name))
			buffer_add(to, "%s%s", to->length ? separator : "", name);
	}
}

void coverage_add(struct coverage *c, const struct stream *stream, bool has_passes)
{
	c->sets = MAX(c->sets, survey_sets_of(stream));
	add_names(&c->planned, ",", stream_value(stream, "survey.planned"), "");
	add_names(&c->left_out, ",", stream_value(stream, "survey.left_out"), "");
	if (has_passes)
		add_names(&c->counted, ",", stream_value(stream, "survey.counted"), "");
}

void coverage_missed(const struct coverage *c, struct buffer *names)
{
	add_names(names, ", ", buffer_text(&c->planned), buffer_text(&c->counted));
}

void coverage_left_out(const struct coverage *c, struct buffer *names)
{
	add_names(names, ", ", buffer_text(&c->left_out), buffer_text(&c->planned));
}

void coverage_free(struct coverage *c)
{
	buffer_free(&c->planned);
	buffer_free(&c->counted);
	buffer_free(&c->left_out);
}
