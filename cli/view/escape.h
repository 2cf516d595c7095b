/* SPDX-License-Identifier: MIT */
/* Writes users' text into HTML, XML and CSV so that it stays text. */
#ifndef CLI_VIEW_ESCAPE_H
#define CLI_VIEW_ESCAPE_H

#include "common/support/base.h"

#include <stdio.h>

/* Writes <, >, & and quotes as entities. */
void print_markup(FILE *out, const char *format, ...) PRINTF(2);
/* Writes one field, in quotes if it needs them. */
void print_csv(FILE *out, const char *text, const char *separator);

#endif
