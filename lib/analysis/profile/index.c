// SPDX-License-Identifier: MIT
#include "commands/profile/index.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

void sort_by_key(struct pair *pairs, size_t count)
{
	struct pair *spare = allocate(count + 1, sizeof(*spare)), *from = pairs, *to = spare;
	uint64_t differing = 0;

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
}

/* The slot that holds 1 more than the pair's number, or else the empty one where that belongs. */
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

uint32_t number_of(struct numbering *numbering, uint64_t key, uint64_t value)
{
	struct pair pair = { key, value };
	uint32_t *slot;

	if (2 * numbering->count >= numbering->slot_count) {
		numbering->slot_count = MAX(2 * numbering->slot_count, 64);
		free(numbering->slots);
		numbering->slots = allocate(numbering->slot_count, sizeof(*numbering->slots));
		for (size_t i = 0; i < numbering->count; i++)
			*slot_of(numbering, numbering->pairs[i]) = i + 1;
	}
	slot = slot_of(numbering, pair);
	if (!*slot) {
		push(numbering->pairs, numbering->count, pair);
		*slot = numbering->count;
	}
	return *slot - 1;
}

void numbering_free(struct numbering *numbering)
{
	free(numbering->pairs);
	free(numbering->slots);
}
