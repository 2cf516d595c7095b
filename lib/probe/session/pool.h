/* SPDX-License-Identifier: MIT */
/*
 * Memory for the probes to read: private pages that a fork wipes, then one page over which a shared
 * one can be mapped. It is reused and never unmapped, so a probe that outlives its owner finds it
 * off.
 */
#ifndef POOL_H
#define POOL_H

#include "common/support/base.h"

struct pool {
	size_t private_bytes;
	struct slot *slots;
};

void *pool_acquire(struct pool *pool);
/* Puts a private page of zeros in the shared one's place. */
void pool_clear_shared(const struct pool *pool, void *memory);
void pool_release(struct pool *pool, const void *memory);

#endif
