/* SPDX-License-Identifier: MIT */
/* A hash of 64 bits. */
#ifndef COMMON_SUPPORT_HASH_H
#define COMMON_SUPPORT_HASH_H

#include <stdint.h>

/* The hashes of numbers that are this far apart make a random sequence. */
#define HASH_STEP 0x9e3779b97f4a7c15ULL

/*
 * SplitMix64's output function. Processes with different releases of the library must sample the
 * same tags, so this may never change.
 */
static inline uint64_t hash_of(uint64_t number)
{
	uint64_t bits = number + HASH_STEP;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits ^ bits >> 31;
}

#endif
