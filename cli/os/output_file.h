/* SPDX-License-Identifier: MIT */
/* Output files that appear whole or not at all, and never in a capture's place. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "os/cli.h"

struct output {
	FILE *out;
	char *path, *temporary;
};

/* NULL and "-" are stdout. */
struct output output_open(const char *path);
void output_close(struct output *output);
/* With <, >, & and quotes as entities, for HTML and XML. */
void print_markup(FILE *out, const char *format, ...) PRINTF(2);
void print_csv(FILE *out, const char *text, const char *separator);

#endif
