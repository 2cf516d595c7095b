/* SPDX-License-Identifier: MIT */
/* Alignment padding that never runs, and so can hold a jump. */
#ifndef ANALYSIS_PROLOGUE_PADDING_H
#define ANALYSIS_PROLOGUE_PADDING_H

#include "analysis/prologue/function.h"

/* Returns the end of the padding after @last. There is none unless that is a ret or jmp. */
uint64_t padding_end(const struct image *image, const struct instruction *last);

/*
 * Returns room for a jump that a short jump at the function's start can reach, or 0. The hook of no
 * other function is ever given those bytes.
 */
uint64_t find_padding(const struct function *function);

#endif
