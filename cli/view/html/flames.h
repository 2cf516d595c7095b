/* SPDX-License-Identifier: MIT */
/* A profile as one page of flame graphs. */
#ifndef CLI_VIEW_HTML_FLAMES_H
#define CLI_VIEW_HTML_FLAMES_H

#include "analysis/profile/tally.h"

#include <stdio.h>

/* @notes has one note a line. */
void write_flames(FILE *out, const struct profile *p, const char *notes);

#endif
