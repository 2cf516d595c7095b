// SPDX-License-Identifier: MIT
/* An allocator of the program's own, which calls carve() with its lock held. */
#include "modes.h"

#include <pthread.h>
#include <string.h>

enum { HEADER = 64 };

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static char heap[16 << 20] __attribute__((aligned(HEADER)));
static size_t used;
static long carved;

HOOKED void *carve(size_t bytes)
{
	char *block = heap + used;

	used += HEADER + (bytes + HEADER - 1) / HEADER * HEADER;
	if (used > sizeof(heap))
		abort();
	memcpy(block, &bytes, sizeof(bytes));
	carved++;
	return block + HEADER;
}

static void *allocate(size_t bytes)
{
	void *block;

	/* It fails if this thread holds the lock already. */
	if (pthread_mutex_lock(&lock))
		abort();
	block = carve(bytes);
	pthread_mutex_unlock(&lock);
	return block;
}

void *malloc(size_t bytes)
{
	return allocate(bytes);
}

void *calloc(size_t count, size_t bytes)
{
	return allocate(count * bytes);
}

void *realloc(void *old, size_t bytes)
{
	void *block = allocate(bytes);
	size_t had;

	if (old) {
		memcpy(&had, (char *)old - HEADER, sizeof(had));
		memcpy(block, old, had < bytes ? had : bytes);
	}
	return block;
}

void free(void *block)
{
}

static void *allocate_often(void *times)
{
	for (long i = 0; i < (long)times; i++)
		allocate(100);
	return NULL;
}

/* Prints how many calls there were, which leaves out the loader's before main(). */
MODE(allocations)
{
	static char buffer[BUFSIZ];
	long before = carved;

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	allocate_often((void *)number);
	run_thread(allocate_often, number, 0);
	printf("%ld\n", carved - before);
}
