/* SPDX-License-Identifier: MIT */
/* The comparison of two captures, as text, JSON or JUnit XML. */
#ifndef CLI_VIEW_DIFF_H
#define CLI_VIEW_DIFF_H

#include "analysis/diff/diff.h"

#include <stdio.h>

void print_diff(const struct diff *diff);
void json_diff(const struct diff *diff);
/* Writes a test case for each comparison. */
void write_junit(FILE *out, const struct comparison *comparisons, size_t count);

#endif
