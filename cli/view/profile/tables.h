/* SPDX-License-Identifier: MIT */
/* A profile's tables of functions and lines, as text and as JSON. @notes has one note a line. */
#ifndef CLI_VIEW_PROFILE_TABLES_H
#define CLI_VIEW_PROFILE_TABLES_H

#include "analysis/profile/tally.h"

#include <stdio.h>

/* Each table has at most @most_rows rows, and leaves out shares too small to show. */
void print_profile(FILE *out, const struct profile *p, const char *notes, size_t most_rows);
void json_profile(FILE *out, const struct profile *p, const char *notes);

#endif
