// SPDX-License-Identifier: MIT
#include "probe/recorder/handle.h"
#include "probe/session/pool.h"
#include "probe/session/session.h"

#include <string.h>

#define AT(member, offset) \
	_Static_assert(offsetof(struct rawpmu_region, member) == (offset), #member)
AT(word, 416);
AT(fast_generation, 424);
AT(generation, 428);
AT(opening, 432);
AT(skip, 440);
AT(mark_bytes, 448);
AT(record.word, 464);
AT(record.tsc, 480);
AT(record.path, 504);
AT(record.mark_path, 505);
AT(record.cursor, 508);
AT(readings, 512);
_Static_assert(sizeof(struct rawpmu_region) <= REGION_PRIVATE_BYTES &&
		       REGION_PRIVATE_BYTES + offsetof(struct ring, on) == 69696,
	       "the probes read it there");

static struct pool pool = { .private_bytes = REGION_PRIVATE_BYTES };

struct rawpmu_region *region_handle_acquire(struct region *region)
{
	struct rawpmu_region *handle = pool_acquire(&pool);

	if (handle)
		handle->region = region;
	return handle;
}

static uint64_t path_for(const struct session *s, unsigned int counters)
{
	/* A mark that reads no counter has no use for perf's pages. */
	if (s->fence != RAWPMU_FENCE_LFENCE || counters > UNROLLED_COUNTERS ||
	    (s->handle->is_perf && counters))
		return PATH_GENERAL;
	return PATH_TSC - counters;
}

void region_handle_configure(struct rawpmu_region *handle, const struct session *s,
			     const struct record_layout *layout)
{
	/* PATH_TSC does not read the disturbance word, so it would lose the backend's flags. */
	uint64_t path = !layout->counters && s->backend->flags_known ?
				PATH_GENERAL :
				path_for(s, layout->counters);

	memcpy(handle->counters, s->handle, sizeof(handle->counters));
	handle->word = handle_word_page(s->handle);
	handle->thread = s->handle->thread;
	handle->opening = path | path_for(s, layout->mark_counters) << 8 |
			  (uint64_t)cursor_after(layout, 0) << 32;
	handle->mark_bytes = mark_bytes(layout);
	handle->record_words = record_bytes(layout) / 8;
}

void region_handle_reset(struct rawpmu_region *handle)
{
	struct region *region = handle->region;

	pool_clear_shared(&pool, handle);
	/* This touches every page too, so that no probe faults. */
	memset(handle, 0, sizeof(*handle));
	handle->region = region;
}

void region_handle_release(struct rawpmu_region *handle)
{
	handle->region = NULL;
	region_handle_reset(handle);
	pool_release(&pool, handle);
}
