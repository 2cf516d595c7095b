/* SPDX-License-Identifier: MIT */
/* The median, by which calibration ignores the odd disturbed sample. */
#ifndef PROBE_SESSION_MEDIAN_H
#define PROBE_SESSION_MEDIAN_H

#include "common/support/base.h"

/* Sorts @values and returns the middle one. With a @count of 0 that is values[0]. */
int64_t median(int64_t *values, size_t count);

#endif
