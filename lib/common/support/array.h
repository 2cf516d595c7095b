/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_ARRAY_H
#define SUPPORT_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The room is the count rounded up to a power of two, so it need not be stored. */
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

/* An empty array is NULL, to which not even 0 may be added. */
#define for_each_item(item, array, count)                                                      \
	for (const __typeof__(*(array)) *item = (array); (item) && (item) < (array) + (count); \
	     (item)++)

#endif
