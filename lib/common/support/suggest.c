// SPDX-License-Identifier: MIT
#include "common/support/suggest.h"
#include "common/support/text.h"

#include <string.h>

/* Only this many characters of a name are compared. */
enum { LONGEST = 127 };

/* Case makes no difference, and an underscore matches any punctuation. */
static bool characters_match(char a, char b)
{
	return lower(a) == lower(b) || (!is_word_character(a) && b == '_') ||
	       (!is_word_character(b) && a == '_');
}

/* The Levenshtein distance: how many single-character edits turn @a into @b. */
static unsigned int edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, LONGEST);
	unsigned int row[LONGEST + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < LONGEST; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			unsigned int replaced = diagonal + !characters_match(a[i], b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void suggest(struct suggestions *s, const char *candidate)
{
	size_t typed = strlen(s->typed), kept = ARRAY_SIZE(s->best);
	unsigned int distance = edit_distance(s->typed, candidate), limit = 2 + typed / 6;

	/* A name that starts with the typed text is a candidate, however much longer it is. */
	if (distance > limit && (typed < 4 || !has_prefix(candidate, s->typed)))
		return;
	for (size_t i = 0; i < kept; i++) {
		if (s->best[i] && same_name(s->best[i], candidate))
			return;
		if (s->best[i] && distance >= s->distance[i])
			continue;
		memmove(&s->best[i + 1], &s->best[i], (kept - i - 1) * sizeof(*s->best));
		memmove(&s->distance[i + 1], &s->distance[i],
			(kept - i - 1) * sizeof(*s->distance));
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
