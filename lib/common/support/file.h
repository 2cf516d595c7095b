/* SPDX-License-Identifier: MIT */
/* Reads whole text files, and settings in /proc and /sys. */
#ifndef COMMON_SUPPORT_FILE_H
#define COMMON_SUPPORT_FILE_H

#include "common/support/base.h"

/* Reads a file or a pipe of at most @limit bytes into a string, which the caller frees. */
int read_text_file(const char *path, size_t limit, char **text, struct rawpmu_error *error);

/* Reads a file's first line. If the file cannot be read, @line is empty and the result false. */
bool read_setting(char *line, size_t size, const char *path_format, ...) PRINTF(3);
/* Returns the number with which a file starts, or @fallback if there is none. */
long read_number_setting(long fallback, const char *path);

#endif
