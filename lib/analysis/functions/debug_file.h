/* SPDX-License-Identifier: MIT */
/* Finds a file's separate debug information on this machine. It asks no debuginfod server. */
#ifndef ANALYSIS_FUNCTIONS_DEBUG_FILE_H
#define ANALYSIS_FUNCTIONS_DEBUG_FILE_H

#include <libelf.h>

/* Looks by build id and then by debuglink, where gdb does. Returns NULL, or sets *@fd too. */
Elf *open_debug_file(Elf *elf, const char *path, int *fd);

#endif
