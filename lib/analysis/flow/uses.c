// SPDX-License-Identifier: MIT
/* Tags often count up, so four that are consecutive get consecutive slots, and probe together. */
#include "analysis/flow/uses.h"
#include "common/support/hash.h"

#include <string.h>
#include <sys/mman.h>

enum { NEIGHBOURS = 4, PROBE_STEP = 5 };

bool uses_init(struct uses *u, uint32_t most)
{
	void *memory;

	/* The step reaches every slot, since it does not divide their number. */
	*u = (struct uses){ .slot_count = ((size_t)most * 2 / PROBE_STEP + 2) * PROBE_STEP + 1,
			    .number_mask = UINT32_MAX >> __builtin_clz(most | 1) };
	u->bytes = u->slot_count * sizeof(*u->slots) + ((size_t)most + 1) * sizeof(*u->list);
	/* Every page will be used, and one call is far cheaper than a fault for each. */
	memory = mmap(NULL, u->bytes, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (memory == MAP_FAILED)
		return false;
	u->slots = memory;
	u->list = (struct use *)(u->slots + u->slot_count);
	return true;
}

void uses_free(struct uses *u)
{
	if (u->slots)
		munmap(u->slots, u->bytes);
}

void uses_clear(struct uses *u)
{
	if (u->count)
		memset(u->slots, 0, u->slot_count * sizeof(*u->slots));
	u->count = 0;
}

static inline size_t first_slot(const struct uses *u, uint64_t tag, uint32_t *fingerprint)
{
	uint64_t hash = hash_of(tag / NEIGHBOURS);

	*fingerprint = (uint32_t)(hash + (tag << 30)) & ~u->number_mask;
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

uint32_t uses_add(struct uses *u, uint64_t tag, uint32_t index, uint16_t lane)
{
	uint32_t fingerprint, *slot = slot_for(u, tag, &fingerprint);

	u->list[++u->count] = (struct use){ tag, *slot & u->number_mask, index, .lane = lane };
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
	__builtin_prefetch(&u->slots[MIN(at + 3 * (size_t)PROBE_STEP, u->slot_count - 1)]);
}
