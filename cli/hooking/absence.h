/* SPDX-License-Identifier: MIT */
/* Why a function is in none of the files that have been seen, and what may have been meant. */
#ifndef CLI_HOOKING_ABSENCE_H
#define CLI_HOOKING_ABSENCE_H

#include "hooking/files.h"

/* Returns a sentence or two, which the caller frees. @unreadable is a file's name, or NULL. */
char *explain_absence(const struct known_files *files, unsigned int function,
		      const char *unreadable);

#endif
