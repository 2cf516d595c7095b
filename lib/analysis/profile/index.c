// SPDX-License-Identifier: MIT
#include "analysis/profile/index.h"
#include "common/support/array.h"

#include <limits.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, LEAST_SLOTS = 64 };

/* A radix sort, which skips the high digits that all the keys share. */
int sort_by_key(struct pair *pairs, size_t count)
{
	struct pair *spare = calloc(count + 1, sizeof(*spare)), *from = pairs, *to = spare;
	uint64_t differing = 0;

	if (!spare)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		differing |= pairs[i].key ^ pairs[0].key;
	for (unsigned int shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		size_t starts[DIGITS + 1] = { 0 };
		struct pair *sorted = to;

		for (size_t i = 0; i < count; i++)
			starts[1 + (from[i].key >> shift) % DIGITS]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
		to = from;
		from = sorted;
	}
	if (from != pairs)
		memcpy(pairs, from, count * sizeof(*pairs));
	free(spare);
	return 0;
}

/* Returns the pair's slot, or else the empty slot where the pair belongs. */
static uint32_t *slot_of(const struct numbering *numbering, struct pair pair)
{
	uint64_t hash = (pair.key * 0x9e3779b97f4a7c15ULL) ^ pair.value;

	hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9ULL;
	for (size_t at = hash >> 32;; at++) {
		uint32_t *slot = &numbering->slots[at & (numbering->slot_count - 1)];

		if (!*slot || !memcmp(&numbering->pairs[*slot - 1], &pair, sizeof(pair)))
			return slot;
	}
}

static bool double_slots(struct numbering *numbering)
{
	size_t count = MAX(2 * numbering->slot_count, LEAST_SLOTS);
	uint32_t *slots = count <= INT_MAX ? calloc(count, sizeof(*slots)) : NULL;

	if (!slots)
		return false;
	free(numbering->slots);
	numbering->slots = slots;
	numbering->slot_count = count;
	for (size_t i = 0; i < numbering->count; i++)
		*slot_of(numbering, numbering->pairs[i]) = i + 1;
	return true;
}

int numbering_find(const struct numbering *numbering, uint64_t key, uint64_t value)
{
	uint32_t slot = numbering->count ? *slot_of(numbering, (struct pair){ key, value }) : 0;

	return slot ? (int)slot - 1 : -ENOENT;
}

int numbering_add(struct numbering *numbering, uint64_t key, uint64_t value)
{
	struct pair pair = { key, value };
	uint32_t *slot;

	if (2 * numbering->count >= numbering->slot_count && !double_slots(numbering))
		return -ENOMEM;
	slot = slot_of(numbering, pair);
	if (!*slot) {
		if (!array_push(numbering->pairs, numbering->count, pair))
			return -ENOMEM;
		*slot = numbering->count;
	}
	return (int)*slot - 1;
}

int numbering_add_sized_item(struct numbering *numbering, uint64_t key, uint64_t value,
			     void *array_address, size_t item_size)
{
	int number = numbering_find(numbering, key, value);
	char *items;

	if (number >= 0)
		return number;
	/* The array grows first, so that a failure never leaves a number without its item. */
	if (!array_grow(array_address, numbering->count, item_size))
		return -ENOMEM;
	memcpy((void *)&items, array_address, sizeof(items));
	memset(items + numbering->count * item_size, 0, item_size);
	return numbering_add(numbering, key, value);
}

void numbering_free(struct numbering *numbering)
{
	free(numbering->pairs);
	free(numbering->slots);
}

struct pair hash_text(const void *text, size_t bytes)
{
	struct pair hash = { 0xcbf29ce484222325ULL, bytes };

	for (const uint8_t *at = text; bytes--; at++) {
		hash.key = (hash.key ^ *at) * 0x100000001b3ULL;
		hash.value = (hash.value ^ hash.value >> 29 ^ *at) * 0xbf58476d1ce4e5b9ULL;
	}
	return hash;
}
