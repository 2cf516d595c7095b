/* SPDX-License-Identifier: MIT */
/* A guess, from its totals, at what limits a program. */
#ifndef ANALYSIS_COUNT_HINT_H
#define ANALYSIS_COUNT_HINT_H

#include "analysis/count/totals.h"

struct hint {
	const char *limit; /* such as "memory-bound"; NULL if the evidence is weak */
	const char *next; /* the command that would show more */
};

/* Adds the figures that support the hint to @evidence. */
struct hint find_hint(const struct run_totals *totals, struct buffer *evidence);

#endif
