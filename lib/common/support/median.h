/* SPDX-License-Identifier: MIT */
/* Sorting a few counts, and their median. */
#ifndef COMMON_SUPPORT_MEDIAN_H
#define COMMON_SUPPORT_MEDIAN_H

#include "common/support/base.h"

/* Puts @values in ascending order. */
void sort_counts(int64_t *values, size_t count);
/* Sorts @values and returns the middle one. With a @count of 0 that is values[0]. */
int64_t median(int64_t *values, size_t count);

#endif
