/* SPDX-License-Identifier: MIT */
/* The addresses that a file's instructions, jump tables and constants refer to. */
#ifndef ANALYSIS_PROLOGUE_REFERENCES_H
#define ANALYSIS_PROLOGUE_REFERENCES_H

#include "analysis/prologue/instruction.h"

/* Symbols and FDEs must be marked already, because decoding starts afresh at each. */
void mark_references(struct image *image);

/* Whether @instruction refers to what looks like a jump table, with an entry in @span. */
bool table_leads_into(const struct image *image, const struct instruction *instruction,
		      struct span span);

#endif
