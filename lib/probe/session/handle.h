/* SPDX-License-Identifier: MIT */
/* The part of a session that the inline probes read. Programs have its offsets compiled in. */
#ifndef HOT_H
#define HOT_H

#include "common/format/word.h"

#include <linux/perf_event.h>

enum { HOT_PAGE = 4096, SHAPE_OFF = 0, SHAPE_GENERAL = -1, LADDER_COUNTERS = 4 };

#define INDEX_IN_USE BIT(32)

/* A fork wipes this page, and all zeros is a session that is off. */
struct rawpmu {
	int32_t shape;
	uint32_t bytes, fence, is_perf;
	uint64_t index[RAWPMU_MAX_COUNTERS];
	const volatile struct perf_event_mmap_page *page[RAWPMU_MAX_COUNTERS];
	uint32_t locks, state;
	uint64_t safe;

	/* A region has a copy of the members above. */
	struct session *session;
	uintptr_t thread;
};

static inline uintptr_t thread_pointer(void)
{
	uintptr_t self;

	__asm__("mov %%fs:0, %0" : "=r"(self));
	return self;
}

/*
 * The next page starts with the disturbance word. It is all zeros unless the module is mapped
 * there.
 */
static inline void *hot_word_page(const struct rawpmu *hot)
{
	return (char *)hot + HOT_PAGE;
}

struct rawpmu *hot_acquire(void);
/* Turns the session off, and takes the module's page away. */
void hot_reset(struct rawpmu *hot);
void hot_release(struct rawpmu *hot);

#endif
