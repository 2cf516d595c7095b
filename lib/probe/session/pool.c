// SPDX-License-Identifier: MIT
#include "probe/session/pool.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

/* The list only grows and takes no lock, so a fork at any moment leaves it usable. */
struct slot {
	struct slot *next;
	void *memory;
	bool taken;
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

	for (; slot; slot = slot->next)
		if (!__atomic_exchange_n(&slot->taken, true, __ATOMIC_ACQUIRE))
			return slot->memory;
	slot = calloc(1, sizeof(*slot));
	if (!slot || !(slot->memory = map_pages(pool->private_bytes))) {
		free(slot);
		return NULL;
	}
	slot->taken = true;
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

void pool_release(struct pool *pool, const void *memory)
{
	for (struct slot *slot = __atomic_load_n(&pool->slots, __ATOMIC_ACQUIRE); slot;
	     slot = slot->next)
		if (slot->memory == memory)
			__atomic_store_n(&slot->taken, false, __ATOMIC_RELEASE);
}
