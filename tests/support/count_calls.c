// SPDX-License-Identifier: MIT
/* Counts a program's comparisons and allocations: a measure of work that no load can change. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long comparisons, allocations;

int strcmp(const char *s1, const char *s2)
{
	comparisons++;
	for (; *s1 && *s1 == *s2; s1++)
		s2++;
	return (unsigned char)*s1 - (unsigned char)*s2;
}

void *calloc(size_t nmemb, size_t size)
{
	void *memory = reallocarray(NULL, nmemb, size);

	allocations++;
	if (memory)
		explicit_bzero(memory, nmemb * size);
	return memory;
}

__attribute__((destructor)) static void print_counts(void)
{
	fprintf(stderr, "%lu %lu\n", comparisons, allocations);
}
