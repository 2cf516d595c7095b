// SPDX-License-Identifier: MIT
#include "probe/recorder/handle.h"
#include "probe/recorder/routines.h"
#include "probe/session/pool.h"
#include "probe/session/session.h"

#include <string.h>

#define HANDLE ((int)offsetof(struct recorder, handle))
#define AT(member, offset) \
	_Static_assert((int)offsetof(struct recorder, member) - HANDLE == (offset), #member)
AT(prepare, RAWPMU_PREPARE_);
AT(enter_reads, RAWPMU_ENTER_READS_);
AT(mark_reads, RAWPMU_MARK_READS_);
AT(leave_reads, RAWPMU_LEAVE_READS_);
AT(perf_word, RAWPMU_PERF_WORD_);
AT(state, RAWPMU_STATE_);
AT(word, RAWPMU_WORD_POINTER_);
AT(limit, RAWPMU_LIMITS_);
AT(short_limit, RAWPMU_LIMITS_ + 8);
AT(record_words, RAWPMU_RECORD_WORDS_);
AT(mark_bytes, RAWPMU_MARK_BYTES_);
AT(handle.table.route, RAWPMU_ROUTE_);
AT(handle.table.mark_route, RAWPMU_MARK_ROUTE_);
AT(handle.table.is_on, RAWPMU_IS_ON_);
AT(handle.opening, RAWPMU_OPENING_);
AT(handle.record.word, RAWPMU_READINGS_ + RAWPMU_RECORD_WORD_);
AT(handle.record.tsc, RAWPMU_READINGS_ + RAWPMU_RECORD_TSC_);
AT(handle.record.path, RAWPMU_READINGS_ + RAWPMU_RECORD_OPENING_);
AT(handle.record.attached, RAWPMU_READINGS_ + RAWPMU_RECORD_ARRIVED_);
AT(handle.record.cursor, RAWPMU_READINGS_ + RAWPMU_RECORD_CURSOR_);
AT(handle.readings, RAWPMU_READINGS_);
AT(handle.attachments.values, RAWPMU_VALUES_);
AT(handle.attachments.arrival, RAWPMU_ARRIVAL_);
AT(handle.attachments.open_pass, RAWPMU_OPEN_PASS_);
_Static_assert(sizeof(struct recorder) <= REGION_PRIVATE_BYTES &&
		       REGION_PRIVATE_BYTES + offsetof(struct ring, settings) ==
			       HANDLE + RAWPMU_SETTINGS_,
	       "the probes read them there");

/* The inline enter loads the two lines that hold this much of a record. */
enum { TOUCHED_BYTES = 120 };

static struct pool pool = { .private_bytes = REGION_PRIVATE_BYTES };

struct recorder *recorder_acquire(struct region *region)
{
	struct recorder *r = pool_acquire(&pool);

	if (r)
		r->region = region;
	return r;
}

static uint64_t released_path(const struct session *s, unsigned int counters)
{
	/* A mark that reads no counter has no use for perf's pages. */
	if (s->fence != RAWPMU_FENCE_LFENCE || counters > INLINE_COUNTERS ||
	    (s->counters.is_perf && counters))
		return PATH_GENERAL;
	return PATH_TSC - counters;
}

/* A pass that one release's enter has opened can be marked and left by another's. */
static void configure_released_probes(struct rawpmu_region *handle, const struct session *s,
				      const struct record_layout *layout)
{
	/* PATH_TSC does not read the disturbance word, so it would lose the backend's flags. */
	uint64_t path = !layout->counters && s->counters.flags_known ?
				PATH_GENERAL :
				released_path(s, layout->counters);

	handle->word = handle_word(s->handle);
	handle->mark_bytes = mark_bytes(layout);
	handle->opening |= path | released_path(s, layout->mark_counters) << 8;
}

static uint8_t route_for(unsigned int counters)
{
	return !counters		   ? RAWPMU_ROUTE_NONE_ :
	       counters == INLINE_COUNTERS ? RAWPMU_ROUTE_INLINE_ :
					     RAWPMU_ROUTE_LIBRARY_;
}

/* The library's routine that enter must start with, or NULL if the inline code is enough. */
static const void *preparation(const struct recorder *r, const struct session *s,
			       const struct record_layout *layout)
{
	if (s->fence != RAWPMU_FENCE_LFENCE)
		return r->enter_reads;
	if (s->counters.is_perf || layout->values || record_bytes(layout) > TOUCHED_BYTES ||
	    (layout->marks && r->handle.table.mark_route == RAWPMU_ROUTE_LIBRARY_))
		return pass_preparation;
	return NULL;
}

void recorder_configure(struct recorder *r, const struct session *s,
			const struct record_layout *layout)
{
	const struct pass_routines *routines = pass_routines[s->fence];
	struct rawpmu_region *handle = &r->handle;

	handle->table = s->handle->table;
	handle->table.path = 0;
	handle->table.route = route_for(layout->counters);
	handle->table.mark_route = route_for(layout->mark_counters);
	handle->table.bytes = layout->counters * sizeof(*handle->table.index);
	handle->opening = (uint64_t)OPENER_CURRENT << 16 | (uint64_t)cursor_after(layout, 0) << 32;
	handle->opening |= layout->values ? ATTACHED_VALUES << 24 : 0;
	configure_released_probes(handle, s, layout);
	r->enter_reads = routines[routine_size(layout->counters)].enter;
	r->mark_reads = routines[routine_size(layout->mark_counters)].mark;
	r->leave_reads = routines[routine_size(layout->counters)].leave;
	handle->attachments.value_count = layout->values;
	handle->attachments.last_cursor = cursor_after(layout, layout->marks);
	handle->attachments.open_pass = preparation(r, s, layout);
	r->prepare = layout->values ? values_reset : handle->attachments.open_pass;
	r->word = s->counters.is_perf ? &r->perf_word : handle_word(s->handle);
	r->record_words = record_bytes(layout) / 8;
	r->mark_bytes = mark_bytes(layout);
	r->thread = s->handle->thread;
}

void recorder_reset(struct recorder *r)
{
	struct region *region = r->region;

	/* A signal handler's probes must find the region off before anything else is gone. */
	r->thread = r->state = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	pool_clear_shared(&pool, r);
	/* This touches every page too, so that no probe faults. */
	memset(r, 0, sizeof(*r));
	r->region = region;
}

void recorder_release(struct recorder *r)
{
	recorder_reset(r);
	pool_release(&pool, r);
}
