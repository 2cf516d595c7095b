/* SPDX-License-Identifier: MIT */
/* Output files that appear whole or not at all, and never in a capture's place. */
#ifndef CLI_OS_OUTPUT_FILE_H
#define CLI_OS_OUTPUT_FILE_H

#include <stdio.h>

struct output {
	FILE *out;
	char *path, *temporary;
};

/* NULL and "-" are stdout. Exits if the file cannot be made. */
struct output output_open(const char *path);
/* Gives the file its name. Exits if any write has failed. */
void output_close(struct output *output);

#endif
