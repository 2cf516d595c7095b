/* SPDX-License-Identifier: MIT */
/*
 * Buckets over all of int64_t: one for each small value, and then 2^bits for each power of two.
 * Thinned captures store their numbers, so those may never change.
 */
#ifndef COMMON_SUPPORT_HISTOGRAM_H
#define COMMON_SUPPORT_HISTOGRAM_H

#include "common/support/base.h"

static inline size_t bucket_count(unsigned int bits)
{
	return (size_t)2 * (64 - bits) << bits;
}

static inline size_t bucket_of(int64_t value, unsigned int bits)
{
	uint64_t size = value < 0 ? ~(uint64_t)value : (uint64_t)value;
	unsigned int shift = 63 - __builtin_clzll(size | BIT(bits)) - bits;
	size_t offset = ((size_t)shift << bits) + (size >> shift);

	return bucket_count(bits) / 2 + (value < 0 ? ~offset : offset);
}

/* A bucket holds 2^shift consecutive values, starting at .least. */
struct bucket {
	int64_t least;
	unsigned int shift;
};

static inline struct bucket bucket_at(size_t index, unsigned int bits)
{
	size_t middle = bucket_count(bits) / 2,
	       offset = index < middle ? middle - 1 - index : index - middle;
	unsigned int shift = MAX(offset >> bits, 1) - 1;
	uint64_t size = (uint64_t)(offset - ((size_t)shift << bits)) << shift;

	return (struct bucket){ (int64_t)(index < middle ? ~(size + (BIT(shift) - 1)) : size),
				shift };
}

#endif
