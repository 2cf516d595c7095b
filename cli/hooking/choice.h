/* SPDX-License-Identifier: MIT */
/* Which of a process's functions a spec means. */
#ifndef CLI_HOOKING_CHOICE_H
#define CLI_HOOKING_CHOICE_H

#include "common/support/buffer.h"
#include "hooking/files.h"

/* A process's files in the loader's order, with NULL for any that could not be read. */
struct loaded_files {
	struct known_file **list;
	size_t count;
};

struct candidate {
	struct known_file *file;
	unsigned int object; /* the file's place among those loaded */
	const struct match *match;
};

/* More than one is ambiguous. The caller frees the list. */
struct candidates {
	struct candidate *list;
	size_t count;
};

struct candidates find_candidates(const struct loaded_files *loaded, unsigned int function);
/* Adds a line break and an option that selects just that one, for each of the first few. */
void list_candidates(const struct candidates *candidates, unsigned int function,
		     struct buffer *text);
/* Adds a list of the specs for other files' public functions that go by the same name. */
void list_passed_over(const struct loaded_files *loaded, unsigned int function,
		      const struct candidate *chosen, struct buffer *text);

#endif
