/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include "common/support/base.h"

/* Reads a file or a pipe of at most @limit bytes into a string, which the caller frees. */
int read_text_file(const char *path, size_t limit, char **text, struct rawpmu_error *error);

/* The first line of a file in /proc or /sys. Without one, @line is empty and the result false. */
bool read_setting(char *line, size_t size, const char *path_format, ...) PRINTF(3);
long read_number_setting(long fallback, const char *path);

#endif
