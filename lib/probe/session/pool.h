/* SPDX-License-Identifier: MIT */
/*
 * Memory for handles. Each block has private pages, which a fork wipes, and then one page over
 * which a shared page can be mapped. Blocks are reused and never unmapped, so a probe on a closed
 * handle finds it off and does not fault.
 */
#ifndef PROBE_SESSION_POOL_H
#define PROBE_SESSION_POOL_H

#include "common/support/base.h"

struct pool {
	size_t private_bytes;
	struct slot *slots;
};

/* Returns a block as its last user left it, or a new one of zeros; NULL if memory ran out. */
void *pool_acquire(struct pool *pool);
/* Replaces the block's shared page with a private page of zeros. */
void pool_clear_shared(const struct pool *pool, void *memory);
void pool_release(struct pool *pool, const void *memory);

#endif
