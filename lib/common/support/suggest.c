// SPDX-License-Identifier: MIT
#include "common/support/suggest.h"
#include "common/support/text.h"

#include <string.h>

enum { LONGEST = 127 };

static bool alike(char a, char b)
{
	return lower(a) == lower(b) || (!is_word_character(a) && b == '_') ||
	       (!is_word_character(b) && a == '_');
}

/* Levenshtein's distance. */
static unsigned int distance_between(const char *a, const char *b)
{
	size_t length = strnlen(b, LONGEST);
	unsigned int row[LONGEST + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < LONGEST; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			unsigned int replaced = diagonal + !alike(a[i], b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void suggest(struct suggestions *s, const char *candidate)
{
	size_t typed = strlen(s->typed), room = ARRAY_SIZE(s->best);
	unsigned int distance = distance_between(s->typed, candidate), limit = 2 + typed / 6;

	/* Half a name is as good a clue as a slip in a whole one. */
	if (distance > limit && (typed < 4 || !has_prefix(candidate, s->typed)))
		return;
	for (size_t i = 0; i < room; i++) {
		if (s->best[i] && same_name(s->best[i], candidate))
			return;
		if (s->best[i] && distance >= s->distance[i])
			continue;
		memmove(&s->best[i + 1], &s->best[i], (room - i - 1) * sizeof(*s->best));
		memmove(&s->distance[i + 1], &s->distance[i],
			(room - i - 1) * sizeof(*s->distance));
		s->best[i] = candidate;
		s->distance[i] = distance;
		return;
	}
}

bool buffer_add_suggestions(struct buffer *buffer, const struct suggestions *s)
{
	if (!s->best[0])
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(s->best) && s->best[i]; i++)
		buffer_add(buffer, "%s%s", i ? " or " : "; did you mean ", s->best[i]);
	buffer_add(buffer, "?");
	return true;
}

bool append_suggestions(const struct suggestions *s, char *to, size_t size)
{
	if (!s->best[0])
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(s->best) && s->best[i]; i++)
		append(to, size, "%s%s", i ? " or " : "; did you mean ", s->best[i]);
	append(to, size, "?");
	return true;
}
