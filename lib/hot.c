// SPDX-License-Identifier: MIT
/* Hot pages are reused and never unmapped, so a probe that outlives its session finds it off. */
#include "hot.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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
_Static_assert(offsetof(struct perf_event_mmap_page, lock) == 8, "the probes read it");
_Static_assert(offsetof(struct perf_event_mmap_page, index) == 12, "the probes read it");

/* The list only grows and takes no lock, so a fork at any moment leaves it usable. */
static struct slot {
	struct slot *next;
	struct rawpmu *hot;
	bool taken;
} *slots;

static struct rawpmu *map_pages(void)
{
	void *pages = mmap(NULL, 2UL * HOT_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	if (!madvise(pages, HOT_PAGE, MADV_WIPEONFORK))
		return pages;
	munmap(pages, 2UL * HOT_PAGE);
	return NULL;
}

struct rawpmu *hot_acquire(void)
{
	struct slot *slot = __atomic_load_n(&slots, __ATOMIC_ACQUIRE);

	for (; slot; slot = slot->next)
		if (!__atomic_exchange_n(&slot->taken, true, __ATOMIC_ACQUIRE))
			return slot->hot;
	slot = calloc(1, sizeof(*slot));
	if (!slot || !(slot->hot = map_pages())) {
		free(slot);
		return NULL;
	}
	slot->taken = true;
	while (!__atomic_compare_exchange_n(&slots, &slot->next, slot, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	return slot->hot;
}

void hot_reset(struct rawpmu *hot)
{
	__atomic_store_n(&hot->shape, SHAPE_OFF, __ATOMIC_SEQ_CST);
	memset(hot, 0, offsetof(struct rawpmu, session));
	(void)mmap(hot_word_page(hot), HOT_PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void hot_release(struct rawpmu *hot)
{
	hot->session = NULL;
	for (struct slot *slot = __atomic_load_n(&slots, __ATOMIC_ACQUIRE); slot; slot = slot->next)
		if (slot->hot == hot)
			__atomic_store_n(&slot->taken, false, __ATOMIC_RELEASE);
}
