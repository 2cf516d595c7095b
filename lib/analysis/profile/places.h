/* SPDX-License-Identifier: MIT */
/* From an address in a process to a function and a line, following the mappings as they change. */
#ifndef ANALYSIS_PROFILE_PLACES_H
#define ANALYSIS_PROFILE_PLACES_H

#include "analysis/profile/binary.h"

/* The first two binaries stand for the kernel, and for addresses that no mapping covers. */
enum { BINARY_KERNEL, BINARY_UNKNOWN };
enum { NO_LINE = -1 };

/* All the code of a binary that has no symbol counts as one function, named "[BINARY]". */
struct function {
	char *name;
	int binary;
	bool named;
};

struct line {
	const char *file;
	int number;
	int function;
};

/* Indexes into the functions and the lines. */
struct place {
	int function, line;
};

/* Each numbering gives the indexes into the array that follows it. */
struct places {
	time_t recorded;
	uint32_t last_version; /* of any process's mappings */
	struct numbering texts; /* paths and build ids, by their hashes */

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

/* @recorded is when the samples were written, which tells whether a binary has changed since. */
int places_init(struct places *places, time_t recorded);
/* Changes must be applied in the order of the timeline. Their paths must outlive @places. */
int places_apply(struct places *places, const struct mapping_change *change);
/* Finds the place of an address under the mappings that the process has now. */
int places_find(struct places *places, uint32_t pid, uint64_t address, struct place *place);
/* The whole kernel is one function, with no lines. */
int places_find_kernel(struct places *places, struct place *place);

void places_free(struct places *places);

#endif
