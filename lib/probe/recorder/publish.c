// SPDX-License-Identifier: MIT
/* What follows a pass, on the recording thread: no system call, allocation, lock or page fault. */
#include "probe/recorder/region.h"

#include <sys/ioctl.h>
#include <sys/sdt.h>

enum { RECORDS_BETWEEN_CHORES = 4096 };

/*
 * A string move takes any size with no loop, and leaves the caller's vector registers alone. Its
 * stores are visible before any later one, so a reader that sees the head sees the record.
 */
static inline void copy_to_ring(struct rawpmu_region *hot)
{
	const void *from = &hot->record;
	uint64_t words = hot->record_words;

	__asm__ volatile("rep movsq" : "+D"(hot->slot), "+S"(from), "+c"(words) : : "memory");
	__atomic_store_n(&control_of(hot)->head, ++hot->head, __ATOMIC_RELEASE);
	/* A reader had these lines last. A prefetch past the ring's end does no harm. */
	__asm__ volatile("prefetchw 256(%0)" : : "r"(hot->slot));
}

static inline void close_pass(struct rawpmu_region *hot)
{
	hot->record.path = hot->record.mark_path = PATH_NONE;
}

void region_count_smis(struct region *region, bool afresh)
{
	const struct session *s = region->session;
	const volatile struct rawpmu_page *page = hot_word_page(s->hot);
	struct ring *ring = region->file.ring;

	if (!ring || s->backend != &module_backend ||
	    !(s->claim.features & RAWPMU_FEATURE_SMI_COUNT))
		return;
	if (afresh)
		ioctl(s->fds[0], RAWPMU_IOC_READ,
		      &(struct rawpmu_read){ .size = sizeof(struct rawpmu_read) });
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
	struct rawpmu_region *hot = region->hot;
	const struct ring *ring = region->file.ring;

	hot->limit = hot->head;
	if (ring && region->one_in <= 1 && !region->threshold_ticks &&
	    !any_change_waits(region->session))
		hot->limit += MIN(region->wraps_at - 1 - hot->head, RECORDS_BETWEEN_CHORES);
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
	const int64_t *costs =
		region->costs.of[!!(record->word[1] & WORD_OUT_OF_LINE)][INTERVAL_PASS];
	int64_t ticks = (int64_t)(record->tsc[1] - record->tsc[0]) - costs[0],
		counts[RAWPMU_MAX_COUNTERS];
	unsigned int flags;

	if (ticks <= (int64_t)region->threshold_ticks)
		return;
	flags = record_flags(record, &region->layout, s->hot->is_perf);
	for (unsigned int i = 0; i < RAWPMU_MAX_COUNTERS; i++)
		counts[i] = i >= s->counters || !counts_hold(s->hot->is_perf, flags) ?
				    RAWPMU_NO_COUNT :
				    record_difference(record, &region->layout, 0,
						      region->layout.marks + 1, 1 + i) -
					    costs[1 + i];
	STAP_PROBE6(rawpmu, slow_pass, (const char *)region->name, record->tag,
		    ticks_to_ns(ticks, s->tsc_khz), flags, (const int64_t *)counts, s->counters);
}

static __attribute__((noinline)) void publish_with_chores(struct rawpmu_region *hot)
{
	struct region *region = hot->cold;
	struct ring *ring = region ? region->file.ring : NULL;

	/* There is no ring during calibration. */
	if (!ring || !hot->slot) {
		close_pass(hot);
		return;
	}
	copy_to_ring(hot);
	close_pass(hot);
	if (hot->head >= region->wraps_at) {
		hot->slot = (char *)ring + region->data_offset;
		region->wraps_at += region->capacity;
	}
	if (region->one_in > 1)
		hot->skip = passes_to_skip(region);
	if (region->threshold_ticks)
		report_if_slow(region, &hot->record);
	region_count_smis(region, false);
	region_set_limit(region);
	if (any_change_waits(region->session))
		regions_try_change(region->session);
}

void region_refuse_stray(struct rawpmu_region *hot)
{
	/* It may have overwritten a pass that the owner has open. */
	hot->record.word[0] |= RAWPMU_WORD_LOST;
	if (hot->slot)
		__atomic_fetch_add(&control_of(hot)->strays, 1, __ATOMIC_RELAXED);
}

void rawpmu_publish_(struct rawpmu_region *hot, uint64_t tag)
{
	if (hot->thread != thread_pointer()) {
		region_refuse_stray(hot);
		return;
	}
	hot->record.tag = tag;
	if (__builtin_expect(hot->head == hot->limit, 0)) {
		publish_with_chores(hot);
		return;
	}
	copy_to_ring(hot);
	close_pass(hot);
}
