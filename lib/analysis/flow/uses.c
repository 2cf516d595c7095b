// SPDX-License-Identifier: MIT
/* Tags often count up, so 16 that are consecutive get consecutive slots, and probe together. */
#include "analysis/flow/uses.h"
#include "common/support/hash.h"

#include <stdlib.h>

enum { NEIGHBOURS = 16, PROBE_STEP = 17 };

bool uses_init(struct uses *u, uint32_t most)
{
	/* The step reaches every slot, since it does not divide their number. */
	*u = (struct uses){ .slot_count = ((size_t)most / 10 + 2) * PROBE_STEP + 1,
			    .number_mask = UINT32_MAX >> __builtin_clz(most | 1) };
	u->list = calloc((size_t)most + 1, sizeof(*u->list));
	u->slots = calloc(u->slot_count, sizeof(*u->slots));
	return u->list && u->slots;
}

void uses_free(struct uses *u)
{
	free(u->list);
	free(u->slots);
}

static inline size_t first_slot(const struct uses *u, uint64_t tag, uint32_t *fingerprint)
{
	uint64_t hash = hash_of(tag / NEIGHBOURS);

	*fingerprint = (uint32_t)(hash + (tag << 28)) & ~u->number_mask;
	return (size_t)((unsigned __int128)hash * (u->slot_count - NEIGHBOURS) >> 64) +
	       tag % NEIGHBOURS;
}

static inline uint32_t *slot_for(const struct uses *u, uint64_t tag, uint32_t *fingerprint)
{
	size_t at = first_slot(u, tag, fingerprint);

	while (u->slots[at] && ((u->slots[at] & ~u->number_mask) != *fingerprint ||
				u->list[u->slots[at] & u->number_mask].tag != tag)) {
		at += PROBE_STEP;
		at -= at >= u->slot_count ? u->slot_count : 0;
	}
	return &u->slots[at];
}

uint32_t uses_add(struct uses *u, struct use use)
{
	uint32_t fingerprint, *slot = slot_for(u, use.tag, &fingerprint);

	use.older = *slot & u->number_mask;
	u->list[++u->count] = use;
	*slot = fingerprint | u->count;
	return u->count;
}

uint32_t uses_find(const struct uses *u, uint64_t tag)
{
	uint32_t fingerprint;

	return *slot_for(u, tag, &fingerprint) & u->number_mask;
}

void uses_prefetch(const struct uses *u, uint64_t tag)
{
	uint32_t fingerprint;
	size_t at = first_slot(u, tag, &fingerprint);

	__builtin_prefetch(&u->slots[at]);
	__builtin_prefetch(&u->slots[MIN(at + PROBE_STEP, u->slot_count - 1)]);
}
