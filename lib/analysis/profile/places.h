/* SPDX-License-Identifier: MIT */
/* From an address in a process to a function and a line, following the mappings as they change. */
#ifndef ANALYSIS_PROFILE_PLACES_H
#define ANALYSIS_PROFILE_PLACES_H

#include "analysis/profile/binary.h"

/* The first binaries stand for the kernel, unmapped addresses and virtual machines. */
enum { BINARY_KERNEL, BINARY_UNKNOWN, BINARY_GUEST };
enum { NO_LINE = -1 };

/* All the code of a binary that has no symbol counts as one function, named "[BINARY]". */
struct function {
	char *name;
	char *short_name; /* Two functions share one only if they share their name too. */
	int binary;
	bool named, demangled;
};

struct line {
	const char *file;
	int number;
	int function;
};

/* Indexes into the functions and the lines. */
struct place {
	int function, line;
	int own_line; /* the line in the user's source that it is, or was inlined into */
};

/* Each numbering gives the indexes into the array that follows it. */
struct places {
	struct provenance provenance;
	uint32_t last_version; /* of any process's mappings */
	struct numbering texts; /* paths and build ids, by their hashes */

	struct numbering jit_numbers; /* by pid */
	char **jit_maps; /* each one's path, or NULL if it wrote none */
	struct numbering process_numbers; /* by pid */
	struct process *processes;
	struct numbering binary_numbers; /* by path and build id */
	struct binary *binaries;
	struct numbering function_numbers; /* by binary and symbol */
	struct function *functions;
	struct numbering line_numbers; /* by function, file and line */
	struct line *lines;
	struct numbering address_numbers; /* by version of the mappings, and address */
	struct place *known_places;
};

/* These return 0 or -ENOMEM. After a failure, @places can only be freed. */

int places_init(struct places *places, const struct provenance *provenance);
/* Changes must be applied in the order of the timeline. Their paths must outlive @places. */
int places_apply(struct places *places, const struct mapping_change *change);
/* Finds the place of an address under the mappings that the process has now. */
int places_find(struct places *places, uint32_t pid, uint64_t address, struct place *place);
int places_find_kernel(struct places *places, uint64_t address, struct place *place);
/* The same for an offset in a file. If the process has not mapped that, it is an address. */
int places_find_in_file(struct places *places, uint32_t pid, const char *path, uint64_t offset,
			struct place *place);
/* All that runs in virtual machines is one function. */
int places_find_guest(struct places *places, struct place *place);
/* Gives the functions their short names, once all have been found. */
int places_shorten_names(struct places *places);

void places_free(struct places *places);

#endif
