// SPDX-License-Identifier: MIT
#include "probe/session/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

#define TAKEN UINT64_MAX

/* The list only grows and takes no lock, so a fork at any moment leaves it usable. */
struct slot {
	struct slot *next;
	void *memory;
	uint64_t free_from; /* the number of releases from which it may be reused, or TAKEN */
};

static void *map_pages(size_t private_bytes)
{
	void *pages = mmap(NULL, private_bytes + PAGE, READ_WRITE, PRIVATE, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	if (!madvise(pages, private_bytes, MADV_WIPEONFORK))
		return pages;
	munmap(pages, private_bytes + PAGE);
	return NULL;
}

void *pool_acquire(struct pool *pool)
{
	struct slot *slot = __atomic_load_n(&pool->slots, __ATOMIC_ACQUIRE);

	for (; slot; slot = slot->next) {
		uint64_t free_from = __atomic_load_n(&slot->free_from, __ATOMIC_RELAXED);

		if (free_from <= __atomic_load_n(&pool->releases, __ATOMIC_RELAXED) &&
		    __atomic_compare_exchange_n(&slot->free_from, &free_from, TAKEN, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return memset(slot->memory, 0, pool->private_bytes);
	}
	slot = calloc(1, sizeof(*slot));
	if (!slot || !(slot->memory = map_pages(pool->private_bytes))) {
		free(slot);
		return NULL;
	}
	slot->free_from = TAKEN;
	while (!__atomic_compare_exchange_n(&pool->slots, &slot->next, slot, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	return slot->memory;
}

void pool_clear_shared(const struct pool *pool, void *memory)
{
	/* This only replaces a mapping, so it should not fail, and there would be no remedy. */
	/* NOLINTNEXTLINE(bugprone-unused-return-value) */
	(void)mmap((char *)memory + pool->private_bytes, PAGE, READ_WRITE, PRIVATE | MAP_FIXED, -1,
		   0);
}

void pool_release(struct pool *pool, void *memory)
{
	uint64_t releases = __atomic_add_fetch(&pool->releases, 1, __ATOMIC_RELAXED);

	/* mlockall() may have locked the block, and locked pages cannot be given back. */
	munlock(memory, pool->private_bytes + PAGE);
	if (madvise(memory, pool->private_bytes + PAGE, MADV_DONTNEED))
		memset(memory, 0, pool->private_bytes);
	for (struct slot *slot = __atomic_load_n(&pool->slots, __ATOMIC_ACQUIRE); slot;
	     slot = slot->next)
		if (slot->memory == memory)
			__atomic_store_n(&slot->free_from, releases + POOL_QUARANTINE,
					 __ATOMIC_RELEASE);
}
