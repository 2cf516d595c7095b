// SPDX-License-Identifier: MIT
/*
 * The allocator of the engine's libc. That libc hears of no fork and of no thread's end, so its own
 * would leak a cache for each thread, and could be locked for good in a child. A child starts with
 * no free blocks here, and the blocks that it has inherited stay valid.
 */
#include "probe/session/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))

/* Small blocks come in powers of two, and are never given back. A larger one is a mapping. */
enum { LARGEST_ORDER = 15, SLAB_BYTES = 1 << LARGEST_ORDER };

struct block {
	size_t bytes; /* with this header */
	struct block *next_free;
};

struct heap {
	pthread_mutex_t lock;
	struct block *free[LARGEST_ORDER + 1];
};

static void *page;

static struct block *map_block(size_t bytes)
{
	void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return block == MAP_FAILED ? NULL : block;
}

static unsigned int order_of(size_t bytes)
{
	return 64 - __builtin_clzl(bytes - 1);
}

static struct block *take_block(struct heap *heap, unsigned int order)
{
	struct block **list = &heap->free[order], *block;
	char *slab;

	pthread_mutex_lock(&heap->lock);
	slab = *list ? NULL : (char *)map_block(SLAB_BYTES);
	for (size_t at = 0; slab && at < SLAB_BYTES; at += BIT(order)) {
		block = (struct block *)(slab + at);
		block->next_free = *list;
		*list = block;
	}
	block = *list;
	if (block)
		*list = block->next_free;
	pthread_mutex_unlock(&heap->lock);
	return block;
}

static void *allocate(size_t count, size_t size)
{
	struct heap *heap = process_page(&page);
	struct block *block = NULL;
	size_t bytes;

	if (heap && !__builtin_mul_overflow(count, size, &bytes) &&
	    !__builtin_add_overflow(bytes, sizeof(*block), &bytes))
		block = bytes > SLAB_BYTES ? map_block(bytes) : take_block(heap, order_of(bytes));
	if (!block) {
		errno = ENOMEM;
		return NULL;
	}
	block->bytes = bytes > SLAB_BYTES ? bytes : BIT(order_of(bytes));
	return block + 1;
}

EXPORTED void *malloc(size_t size)
{
	return allocate(1, size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	void *memory = allocate(nmemb, size);

	return memory && nmemb * size <= SLAB_BYTES ? memset(memory, 0, nmemb * size) : memory;
}

EXPORTED void free(void *ptr)
{
	struct heap *heap = page;
	struct block *block;

	if (!ptr)
		return;
	block = (struct block *)ptr - 1;
	if (block->bytes > SLAB_BYTES) {
		munmap(block, block->bytes);
		return;
	}
	pthread_mutex_lock(&heap->lock);
	block->next_free = heap->free[order_of(block->bytes)];
	heap->free[order_of(block->bytes)] = block;
	pthread_mutex_unlock(&heap->lock);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	size_t room = ptr ? ((struct block *)ptr - 1)->bytes - sizeof(struct block) : 0;
	void *larger;

	if (ptr && size <= room)
		return ptr;
	larger = allocate(1, size);
	if (larger && ptr) {
		memcpy(larger, ptr, room);
		free(ptr);
	}
	return larger;
}
