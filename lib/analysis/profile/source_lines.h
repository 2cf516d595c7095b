/* SPDX-License-Identifier: MIT */
/* From an address to a line of source, and to the user's line that the code was inlined into. */
#ifndef ANALYSIS_PROFILE_SOURCE_LINES_H
#define ANALYSIS_PROFILE_SOURCE_LINES_H

#include "analysis/profile/extents.h"
#include "analysis/profile/index.h"

/* The file is NULL if it is unknown, and lasts as long as the DWARF. */
struct source_line {
	const char *file;
	int number;
};

struct source_lines {
	struct Dwarf *dwarf;
	struct extents units;
	struct numbering unit_numbers; /* by offset: the units whose functions have been listed */
	struct extents *unit_functions;
};

/* These return 0 or -ENOMEM. @dwarf may be NULL. */
int source_lines_open(struct source_lines *lines, struct Dwarf *dwarf);
/* @own may be NULL. It stays unknown if the code and all that inlines it are a library's. */
int source_lines_find(struct source_lines *lines, uint64_t address, struct source_line *line,
		      struct source_line *own);
void source_lines_close(struct source_lines *lines);

#endif
