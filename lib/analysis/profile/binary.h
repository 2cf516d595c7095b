/* SPDX-License-Identifier: MIT */
/* The functions and source lines of one mapped file, of a process's JIT code, or of the kernel. */
#ifndef ANALYSIS_PROFILE_BINARY_H
#define ANALYSIS_PROFILE_BINARY_H

#include "analysis/profile/perf_data.h"
#include "analysis/profile/source_lines.h"

struct binary {
	enum { OF_FILE, OF_JIT_MAP, OF_KERNEL } kind;
	struct mapping_record mapping; /* The file's first mapping, for its path and build id. */
	const char *name; /* without its folder */
	bool tried; /* The file is opened at the first look-up, and only once. */
	const char *problem; /* Why the file gave no names, such as "is gone"; otherwise NULL. */
	struct extents functions;

	/* A file is read through elfutils. */
	struct Dwfl *session;
	struct Elf *elf;
	struct extents plt_entries;
	struct source_lines lines;
	uint64_t dwarf_bias;

	char *listing; /* the text of a JIT map, or of kallsyms */
	struct mapping_record image; /* the kernel's own mapping */
	struct extents parts; /* that, and the mappings of its modules */
};

/* The strings are NULL where unknown, and last as long as the binary. */
struct source {
	const char *symbol;
	bool in_plt;
	struct source_line line, own_line;
};

/*
 * Finds the function and the line at an offset in a file, or at an address in any other kind of
 * binary. Returns 0 or -ENOMEM.
 */
int binary_look_up(struct binary *binary, uint64_t offset, const struct provenance *provenance,
		   struct source *source);
void binary_close(struct binary *binary);

#endif
