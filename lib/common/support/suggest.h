/* SPDX-License-Identifier: MIT */
/* Finds the few known names that are nearest to a mistyped one. */
#ifndef COMMON_SUPPORT_SUGGEST_H
#define COMMON_SUPPORT_SUGGEST_H

#include "common/support/buffer.h"

/* Set .typed, leave the rest zero, and offer each known name to suggest(). */
struct suggestions {
	const char *typed;
	const char *best[3]; /* the nearest first; NULL where there are fewer */
	unsigned int distance[3];
};

/* Keeps @candidate, by its address, if it is among the nearest so far. */
void suggest(struct suggestions *suggestions, const char *candidate);
/* Adds "; did you mean A or B?" and returns true, if any name was near enough. */
bool buffer_add_suggestions(struct buffer *buffer, const struct suggestions *suggestions);

#endif
