/* SPDX-License-Identifier: MIT */
/* Ranges of addresses, such as those of functions, and the search for the one with an address. */
#ifndef ANALYSIS_PROFILE_EXTENTS_H
#define ANALYSIS_PROFILE_EXTENTS_H

#include "common/support/base.h"

struct extent {
	uint64_t start, end;
	const char *name; /* of a function */
	uint64_t detail; /* a function's rank among its aliases, or an offset in the DWARF */
};

struct extents {
	struct extent *list;
	size_t count;
};

/* Returns 0 or -ENOMEM. */
int extents_add(struct extents *extents, struct extent extent);
/* Orders them by their start, and then by their detail. */
void extents_sort(struct extents *extents);
/* Returns NULL if none has @address. Of several that start at one address, the last is found. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);

#endif
