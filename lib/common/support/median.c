// SPDX-License-Identifier: MIT
#include "common/support/median.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

void sort_counts(int64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
}

int64_t median(int64_t *values, size_t count)
{
	sort_counts(values, count);
	return values[count / 2];
}
