/* SPDX-License-Identifier: MIT */
/* Sorting and numbering in linear time, for millions of samples. */
#ifndef CLI_PROFILE_INDEX_H
#define CLI_PROFILE_INDEX_H

#include "os/cli.h"
#include "common/support/array.h"

struct pair {
	uint64_t key, value;
};

/* Stable. */
void sort_by_key(struct pair *pairs, size_t count);

/* Gives each distinct pair a number, from 0 in the order of first sight. */
struct numbering {
	struct pair *pairs;
	size_t count, slot_count;
	uint32_t *slots;
};

uint32_t number_of(struct numbering *numbering, uint64_t key, uint64_t value);
void numbering_free(struct numbering *numbering);

#endif
