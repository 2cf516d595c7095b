/* SPDX-License-Identifier: MIT */
/* The functions and source lines of one mapped file, through elfutils. */
#ifndef CLI_PROFILE_BINARY_H
#define CLI_PROFILE_BINARY_H

#include "commands/profile/perf_data.h"

struct extent {
	uint64_t start, end;
	const char *name; /* of a function */
	uint64_t detail; /* a function's rank among its aliases, or a unit's offset in the DWARF */
};

struct binary {
	struct mapping_record first; /* the first mapping of it */
	const char *name; /* without its folder */
	const char *problem; /* why it could not be read, once that was tried */
	bool tried;

	struct Dwfl *session;
	struct Elf *elf;
	struct Dwarf *dwarf;
	uint64_t dwarf_bias;
	struct extent *functions, *units;
	size_t function_count, unit_count;
};

struct source {
	const char *symbol, *file; /* NULL where unknown; they last as long as the binary */
	int line;
};

/* A file with no build id must not have been modified after @recorded. */
struct source binary_look_up(struct binary *binary, uint64_t offset, time_t recorded);
void binary_close(struct binary *binary);
/* The caller frees it. */
char *demangle(const char *symbol);

#endif
