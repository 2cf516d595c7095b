// SPDX-License-Identifier: MIT
#include "probe/session/hot.h"
#include "probe/session/pool.h"

#include <string.h>

#define AT(member, offset) _Static_assert(offsetof(struct rawpmu, member) == (offset), #member)
AT(shape, 0);
AT(bytes, 4);
AT(fence, 8);
AT(is_perf, 12);
AT(index, 16);
AT(page, 208);
AT(locks, 400);
AT(state, 404);
AT(safe, 408);
AT(thread, 424);
_Static_assert(offsetof(struct perf_event_mmap_page, lock) == 8, "the probes read it");
_Static_assert(offsetof(struct perf_event_mmap_page, index) == 12, "the probes read it");

static struct pool pool = { .private_bytes = HOT_PAGE };

struct rawpmu *hot_acquire(void)
{
	return pool_acquire(&pool);
}

void hot_reset(struct rawpmu *hot)
{
	__atomic_store_n(&hot->shape, SHAPE_OFF, __ATOMIC_SEQ_CST);
	memset(hot, 0, offsetof(struct rawpmu, session));
	pool_clear_shared(&pool, hot);
}

void hot_release(struct rawpmu *hot)
{
	hot->session = NULL;
	pool_release(&pool, hot);
}
