/* SPDX-License-Identifier: MIT */
/* The functions and source lines of one mapped file, read through elfutils. */
#ifndef ANALYSIS_PROFILE_BINARY_H
#define ANALYSIS_PROFILE_BINARY_H

#include "analysis/profile/perf_data.h"

struct binary {
	struct mapping_record mapping; /* The file's first mapping, for its path and build id. */
	const char *name; /* without its folder */
	bool tried; /* The file is opened at the first look-up, and only once. */
	const char *problem; /* Why the file gave no names, such as "is gone"; otherwise NULL. */

	struct Dwfl *session;
	struct Elf *elf;
	struct Dwarf *dwarf;
	uint64_t dwarf_bias;
	struct extent *functions, *units; /* by address */
	size_t function_count, unit_count;
};

/* The strings are NULL where unknown, and last as long as the binary. */
struct source {
	const char *symbol, *file;
	int line;
};

/*
 * Finds the function and the line at an offset in the file. A file that was recorded with no build
 * id is trusted only if it was not modified after @recorded. Returns 0 or -ENOMEM.
 */
int binary_look_up(struct binary *binary, uint64_t offset, time_t recorded, struct source *source);
void binary_close(struct binary *binary);

#endif
