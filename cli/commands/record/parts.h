/* SPDX-License-Identifier: MIT */
/* The numbered files of a folder. */
#ifndef CLI_COMMANDS_RECORD_PARTS_H
#define CLI_COMMANDS_RECORD_PARTS_H

#include "common/support/base.h"

struct parts {
	char *folder, *prefix; /* A file's name is the prefix, its number and the extension. */
	unsigned int keep; /* 0 keeps them all. */
	uint64_t number; /* Of the last that was made. */
	uint64_t removed;
};

/* Makes the folder if need be. Exits if files cannot be made there. */
void prepare_folder(const char *folder);
/* Removes the oldest files as .keep asks, and opens the next. Returns -1 with errno set on failure.
 */
int open_next_part(struct parts *parts);
/* Removes the file that was opened last. */
void remove_last_part(const struct parts *parts);

#endif
