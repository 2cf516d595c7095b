/* SPDX-License-Identifier: MIT */
/*
 * What is known of the files that the command's processes have loaded. Each is searched once for
 * all the functions. Only the results are kept, and no file stays open after a conversation.
 */
#ifndef CLI_HOOKING_FILES_H
#define CLI_HOOKING_FILES_H

#include "analysis/functions/lookup.h"
#include "hooking/launch.h"

/* How to hook the function at an address, unless .refusal says why not. */
struct plan {
	uint64_t address;
	struct moved_prologue moved;
	char *refusal;
};

struct known_file {
	char *loaded_as, *path; /* The second is absolute, and has no symbolic link. */
	const char *name; /* for messages */
	struct stat status;
	bool is_program, is_ours;
	struct object_traits traits;
	uint32_t searched; /* the mask of the functions that may be in it */
	uint32_t remarked; /* those whose copies have been looked for */
	struct matches matches[MOST_HOOKS];
	struct plan *plans;
	size_t plan_count;

	int fd; /* or -1 */
	struct object object; /* zeros until it is needed */
	struct code_map *map;
};

struct known_files {
	struct known_file **list; /* in the order in which they were first seen */
	size_t count;
};

/* Takes @fd over. Returns NULL if it is no ELF file. */
struct known_file *know_file(struct known_files *files, const struct launch *launch, int fd,
			     const char *loaded_as, bool is_program);
/* Returns NULL if the file has gone or changed. The object lasts until close_file(). */
const struct object *object_of(struct known_file *file);
/* The plan lasts until the next call. */
const struct plan *plan_for(struct known_file *file, uint64_t address);
void close_file(struct known_file *file);
/* Keeps memory bounded. No pointer to a file may be in use. */
void trim_files(struct known_files *files);
void forget_files(struct known_files *files);

#endif
