// SPDX-License-Identifier: MIT
#include "probe/recorder/publish.h"
#include "probe/recorder/control.h"
#include "common/cpu/tsc.h"

#include <sys/sdt.h>

enum { RECORDS_BETWEEN_HOUSEKEEPING = 4096 };

/*
 * A string move takes any size with no loop, and leaves the caller's vector registers alone. Its
 * stores are visible before any later one, so a reader that sees the head sees the record.
 */
static inline void copy_to_ring(struct rawpmu_region *handle)
{
	const void *from = &handle->record;
	uint64_t words = handle->record_words;

	__asm__ volatile("rep movsq" : "+D"(handle->slot), "+S"(from), "+c"(words) : : "memory");
	__atomic_store_n(&control_of(handle)->head, ++handle->head, __ATOMIC_RELEASE);
	/* Take the next lines back from a reader's cache. Past the ring's end this is harmless. */
	__asm__ volatile("prefetchw 256(%0)" : : "r"(handle->slot));
}

static inline void close_pass(struct rawpmu_region *handle)
{
	handle->record.path = handle->record.mark_path = PATH_NONE;
}

void region_count_smis(struct region *region, bool afresh)
{
	const struct session *s = region->session;
	const volatile struct rawpmu_page *page = handle_word_page(s->handle);
	struct ring *ring = region->file.ring;

	if (!ring || s->backend != &module_backend ||
	    !(s->counters.claim.features & RAWPMU_FEATURE_SMI_COUNT))
		return;
	if (afresh)
		module_update_smi_count(&s->counters);
	if (ring->smis == NO_SMI_COUNT)
		region->first_smi_count = page->smi_count;
	__atomic_store_n(&ring->smis, (uint32_t)(page->smi_count - region->first_smi_count),
			 __ATOMIC_RELAXED);
}

static bool any_change_waits(const struct session *s)
{
	for (const struct region *region = s->regions; region; region = region->next)
		if (region->change_waits)
			return true;
	return false;
}

void region_set_limit(struct region *region)
{
	struct rawpmu_region *handle = region->handle;
	const struct ring *ring = region->file.ring;

	handle->limit = handle->head;
	if (ring && region->one_in <= 1 && !region->threshold_ticks &&
	    !any_change_waits(region->session))
		handle->limit +=
			MIN(region->wraps_at - 1 - handle->head, RECORDS_BETWEEN_HOUSEKEEPING);
}

/* Uniform on 0 to 2N - 2, so that no period in the workload can hide from the sampling. */
static uint64_t passes_to_skip(struct region *region)
{
	region->random ^= region->random << 13;
	region->random ^= region->random >> 7;
	region->random ^= region->random << 17;
	return (uint64_t)((unsigned __int128)region->random * (2ULL * region->one_in - 1) >> 64);
}

static void report_if_slow(const struct region *region, const struct record *record)
{
	const struct session *s = region->session;
	const int64_t *costs = region->costs.of[probe_kind_of(record->word[1])][INTERVAL_PASS];
	int64_t ticks = (int64_t)(record->tsc[1] - record->tsc[0]) - costs[0],
		counts[RAWPMU_MAX_COUNTERS];
	unsigned int flags;

	if (ticks <= (int64_t)region->threshold_ticks)
		return;
	flags = record_flags(record, &region->layout, s->handle->is_perf);
	for (unsigned int i = 0; i < RAWPMU_MAX_COUNTERS; i++)
		counts[i] = i >= s->counters.count || !counts_hold(s->handle->is_perf, flags) ?
				    RAWPMU_NO_COUNT :
				    record_difference(record, &region->layout, 0,
						      region->layout.marks + 1, 1 + i) -
					    costs[1 + i];
	STAP_PROBE6(rawpmu, slow_pass, (const char *)region->name, record->tag,
		    ticks_to_ns(ticks, s->tsc_khz), flags, (const int64_t *)counts,
		    s->counters.count);
}

static __attribute__((noinline)) void publish_with_housekeeping(struct rawpmu_region *handle)
{
	struct region *region = handle->region;
	struct ring *ring = region ? region->file.ring : NULL;

	/* There is no ring during calibration. */
	if (!ring || !handle->slot) {
		close_pass(handle);
		return;
	}
	copy_to_ring(handle);
	close_pass(handle);
	if (handle->head >= region->wraps_at) {
		handle->slot = (char *)ring + region->data_offset;
		region->wraps_at += region->capacity;
	}
	if (region->one_in > 1)
		handle->skip = passes_to_skip(region);
	if (region->threshold_ticks)
		report_if_slow(region, &handle->record);
	region_count_smis(region, false);
	region_set_limit(region);
	if (any_change_waits(region->session))
		regions_try_change(region->session);
}

void region_refuse_foreign_pass(struct rawpmu_region *handle)
{
	/* The foreign pass may have overwritten one that the owner has open, so mark that invalid.
	 */
	handle->record.word[0] |= RAWPMU_WORD_LOST;
	if (handle->slot)
		__atomic_fetch_add(&control_of(handle)->foreign_passes, 1, __ATOMIC_RELAXED);
}

void rawpmu_publish_(struct rawpmu_region *handle, uint64_t tag)
{
	if (handle->thread != thread_pointer()) {
		region_refuse_foreign_pass(handle);
		return;
	}
	handle->record.tag = tag;
	if (__builtin_expect(handle->head == handle->limit, 0)) {
		publish_with_housekeeping(handle);
		return;
	}
	copy_to_ring(handle);
	close_pass(handle);
}
