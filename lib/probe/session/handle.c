// SPDX-License-Identifier: MIT
#include "probe/session/handle.h"
#include "probe/session/pool.h"

#include <string.h>

#define AT(member, offset) _Static_assert(offsetof(struct rawpmu, member) == (offset), #member)
AT(path, 0);
AT(bytes, 4);
AT(fence, 8);
AT(is_perf, 12);
AT(index, 16);
AT(page, 208);
AT(locks, 400);
AT(state, 404);
AT(readable, 408);
AT(thread, 424);
_Static_assert(offsetof(struct perf_event_mmap_page, lock) == 8, "the probes read it");
_Static_assert(offsetof(struct perf_event_mmap_page, index) == 12, "the probes read it");

static struct pool pool = { .private_bytes = HANDLE_BYTES };

struct rawpmu *handle_acquire(void)
{
	return pool_acquire(&pool);
}

void handle_reset(struct rawpmu *handle)
{
	__atomic_store_n(&handle->path, SPAN_PATH_OFF, __ATOMIC_SEQ_CST);
	memset(handle, 0, offsetof(struct rawpmu, session));
	pool_clear_shared(&pool, handle);
}

void handle_release(struct rawpmu *handle)
{
	handle->session = NULL;
	pool_release(&pool, handle);
}
