/* SPDX-License-Identifier: MIT */
/* Sorting and numbering pairs of integers in linear time, for millions of samples. */
#ifndef ANALYSIS_PROFILE_INDEX_H
#define ANALYSIS_PROFILE_INDEX_H

#include "common/support/base.h"

struct pair {
	uint64_t key, value;
};

/* Pairs with equal keys keep their order. Returns 0 or -ENOMEM. */
int sort_by_key(struct pair *pairs, size_t count);

/* Numbers the distinct pairs from 0, in the order in which they are added. All zeros is empty. */
struct numbering {
	struct pair *pairs; /* by number */
	size_t count, slot_count;
	uint32_t *slots; /* a hash table of numbers plus 1, where 0 is an empty slot */
};

/* Returns the pair's number, or -ENOENT. */
int numbering_find(const struct numbering *numbering, uint64_t key, uint64_t value);
/* Returns the pair's number, which is the next free one if the pair is new, or -ENOMEM. */
int numbering_add(struct numbering *numbering, uint64_t key, uint64_t value);
void numbering_free(struct numbering *numbering);

/* As numbering_add(), and grows @array to hold an item for each number. A new item is all zeros. */
#define numbering_add_item(numbering, key, value, array) \
	numbering_add_sized_item(numbering, key, value, (void *)&(array), sizeof(*(array)))
int numbering_add_sized_item(struct numbering *numbering, uint64_t key, uint64_t value,
			     void *array_address, size_t item_size);

/* Two hashes of 64 bits stand for a text, and a collision of both is not a practical worry. */
struct pair hash_text(const void *text, size_t bytes);
#define numbering_add_text_item(numbering, text, bytes, array)                \
	({                                                                    \
		struct pair hash_ = hash_text(text, bytes);                   \
		numbering_add_item(numbering, hash_.key, hash_.value, array); \
	})

#endif
