/* SPDX-License-Identifier: MIT */
/* Arrays that grow, kept as a pointer and a count. */
#ifndef COMMON_SUPPORT_ARRAY_H
#define COMMON_SUPPORT_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/*
 * Makes room for one more item in the array whose pointer is at @address. An array's capacity is
 * its count rounded up to a power of two, so the capacity need not be stored.
 */
static inline bool array_grow(void *address, size_t count, size_t item_size)
{
	void *items;

	if (count & (count - 1))
		return true;
	memcpy(&items, address, sizeof(items));
	items = reallocarray(items, count ? 2 * count : 1, item_size);
	if (items)
		memcpy(address, &items, sizeof(items));
	return items;
}

/* Appends to an array that starts as NULL. False means that memory ran out. */
#define array_push(array, count, item)                                  \
	(array_grow(&(array), count, sizeof(__typeof__((array)[0]))) && \
	 ((array)[(count)++] = (item), true))

/* The test for NULL is for an empty array: in C, even NULL + 0 is undefined. */
#define for_each_item(item, array, count)                                                      \
	for (const __typeof__(*(array)) *item = (array); (item) && (item) < (array) + (count); \
	     (item)++)

#endif
