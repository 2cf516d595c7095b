// SPDX-License-Identifier: MIT
#include "probe/recorder/publish.h"
#include "probe/recorder/attachments.h"
#include "probe/recorder/choice.h"
#include "probe/recorder/control.h"
#include "probe/recorder/slow_pass.h"
#include "probe/recorder/state.h"
#include "common/support/hash.h"

enum { RECORDS_BETWEEN_HOUSEKEEPING = 4096 };

/*
 * A string move takes any size with no loop. Its stores are visible before any later one, so a
 * reader that sees the head sees the record. Returns the end of the copy.
 */
static inline char *copy_record(struct recorder *r, char *to)
{
	const void *from = &r->handle.record;
	uint64_t words = r->record_words;

	__asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
	return to;
}

/* A reader may be loading the same slot, and will drop what it has loaded. */
#define STORE_IN_RING(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* With no counters, starting a string move would be most of what publishing costs. */
static inline char *copy_short_record(struct recorder *r, char *slot, uint64_t word, uint64_t tag)
{
	typedef const uint64_t __attribute__((may_alias)) word_t;
	const struct record *from = &r->handle.record;
	struct record *to = (struct record *)slot;
	size_t last = sizeof(*from) / 8 - 1, words = r->record_words;

	STORE_IN_RING(&to->word[0], from->word[0]);
	STORE_IN_RING(&to->word[1], word);
	STORE_IN_RING(&to->tsc[0], from->tsc[0]);
	STORE_IN_RING(&to->tsc[1], load_reading(&from->tsc[1]));
	STORE_IN_RING(&to->tag, tag);
	STORE_IN_RING((uint64_t *)slot + last, ((word_t *)from)[last]);
	while (unlikely(++last < words))
		STORE_IN_RING((uint64_t *)slot + last, ((word_t *)from)[last]);
	/* Take the next lines back from a reader's cache. Past the ring's end this is harmless. */
	__asm__ volatile("prefetchw 256(%0)" : : "r"(slot));
	return slot + 8 * words;
}

/* The ring has one writer, so the head needs no lock. */
static inline void advance_head(struct recorder *r, char *next_slot)
{
	r->slot = next_slot;
	__asm__ volatile("incq %0" : "+m"(control_of(r)->head) : : "memory");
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

void region_set_limit(struct region *region)
{
	struct recorder *r = region->recorder;
	size_t bytes = 8 * (size_t)r->record_words;
	char *limit;

	region->choosing_limit = region->attaching_limit = r->limit = r->short_limit = NULL;
	if (!r->slot || !region_is_on(region) || region->one_in > 1 || region->threshold_ticks ||
	    r->handle.table.is_perf || region->session->change_waits)
		return;
	limit = r->slot +
		MIN((size_t)(region->end - r->slot) - bytes, RECORDS_BETWEEN_HOUSEKEEPING * bytes);
	*(region->layout.chosen_from ? &region->choosing_limit : &region->attaching_limit) = limit;
	if (region->layout.chosen_from || region->layout.values)
		return;
	if (region->layout.counters)
		r->limit = limit;
	else
		r->short_limit = limit;
}

void publish_copy(struct region *region)
{
	struct recorder *r = region->recorder;
	const struct record_layout *layout = &region->layout;

	if (layout->chosen_from)
		((uint32_t *)r->handle.readings)[cursor_after(layout, layout->marks) / 4] =
			region->chosen;
	/* There is no ring during calibration, which reads the private record. */
	if (r->slot)
		copy_record(r, r->slot);
}

static bool samples_by_tag(const struct region *region)
{
	return region->one_in > 1 && region->opts.flags & RAWPMU_REGION_SAMPLE_BY_TAG;
}

/* The tags that a sparser sampling keeps are among those that a denser one keeps. */
static bool is_tag_kept(uint64_t tag, uint32_t one_in)
{
	return !((unsigned __int128)hash_of(tag) * one_in >> 64);
}

void publish_commit(struct region *region)
{
	struct recorder *r = region->recorder;
	char *next = r->slot;

	if (!next) {
		give_back(r, r->idle);
		return;
	}
	next += 8 * (size_t)r->record_words;
	if (!samples_by_tag(region) || is_tag_kept(r->handle.record.tag, region->one_in))
		advance_head(r, next < region->end ? next : region->start);
	if (region->threshold_ticks)
		report_if_slow(region, &r->handle.record);
	/* Uniform on 0 to 2N - 2, so that no period in the workload can hide from the sampling. */
	if (region->one_in > 1 && !samples_by_tag(region))
		region->skip = random_below(region, 2ULL * region->one_in - 1);
	if (region->layout.chosen_from)
		region_choose_at_random(region);
	region_count_smis(region, false);
	if (region->session->change_waits)
		regions_try_change(region);
	settle_region(region);
}

static uint64_t perf_word(const struct counter_table *table)
{
	uint32_t locks = 0;

	for (size_t i = 0; i < table->bytes / sizeof(*table->index); i++)
		locks += table->page[i]->lock;
	return (uint64_t)locks << 32 | table->state;
}

static inline __attribute__((always_inline)) void do_housekeeping(struct rawpmu_region *handle,
								  bool attaches)
{
	struct recorder *r = recorder_of(handle);
	uint64_t *word = &r->handle.record.word[1];

	/* A signal handler has switched the region off, or forked, since the probe looked. */
	if (!r->thread || !is_busy(r, r->state)) {
		give_back(r, r->idle);
		return;
	}
	if (r->handle.table.is_perf)
		*word = perf_word(&r->handle.table) | (*word & WORD_OUT_OF_LINE);
	publish_copy(r->region);
	if (attaches && r->slot)
		copy_attachments(r, r->slot);
	if (r->slot && r->slot < r->region->choosing_limit) {
		advance_head(r, r->slot + 8 * (size_t)r->record_words);
		region_choose_at_random(r->region);
		give_back(r, r->idle);
	} else {
		publish_commit(r->region);
	}
}

__attribute__((noinline)) void publish_with_housekeeping(struct rawpmu_region *handle)
{
	do_housekeeping(handle, false);
}

static __attribute__((noinline)) void attach_with_housekeeping(struct rawpmu_region *handle)
{
	do_housekeeping(handle, true);
}

static __attribute__((noinline)) void publish_with_attachments(struct rawpmu_region *handle)
{
	struct recorder *r = recorder_of(handle);
	char *slot = r->slot, *next;

	/* A fork wipes the slot and the region together. */
	if (!slot || slot >= r->region->attaching_limit) {
		attach_with_housekeeping(handle);
		return;
	}
	next = handle->table.bytes ?
		       copy_record(r, slot) :
		       copy_short_record(r, slot, handle->record.word[1], handle->record.tag);
	copy_attachments(r, slot);
	advance_head(r, next);
	give_back(r, r->idle);
}

/* One instruction both closes the pass and finds whether a signal handler has closed it first. */
static inline bool close_pass(struct rawpmu_region *handle)
{
	bool was_closed;

	__asm__ volatile("btsl $0, %c2(%1)"
			 : "=@ccc"(was_closed)
			 : "r"(handle), "i"(RAWPMU_STATE_)
			 : "memory");
	return !was_closed;
}

static inline void finish_record(struct rawpmu_region *handle, uint64_t word, uint64_t tag)
{
	handle->record.word[1] = word;
	handle->record.tag = tag;
}

static inline __attribute__((always_inline)) void publish(struct rawpmu_region *handle,
							  uint64_t tag, uint64_t kind)
{
	struct recorder *r = recorder_of(handle);
	uint64_t word;
	char *slot;

	if (unlikely(!close_pass(handle))) {
		rawpmu_leave_closed_(handle, tag);
		return;
	}
	word = *r->word | kind;
	slot = r->slot;
	if (likely(slot < r->limit)) {
		finish_record(handle, word, tag);
		advance_head(r, copy_record(r, slot));
		give_back(r, r->idle);
	} else if (likely(slot < r->short_limit)) {
		advance_head(r, copy_short_record(r, slot, word, tag));
		give_back(r, r->idle);
	} else {
		finish_record(handle, word, tag);
		if (handle->record.attached)
			publish_with_attachments(handle);
		else
			publish_with_housekeeping(handle);
	}
}

void rawpmu_record_(struct rawpmu_region *handle, uint64_t tag)
{
	publish(handle, tag, 0);
}

void publish_called_pass(struct rawpmu_region *handle, uint64_t tag)
{
	publish(handle, tag, WORD_OUT_OF_LINE);
}
