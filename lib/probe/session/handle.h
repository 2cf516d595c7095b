/* SPDX-License-Identifier: MIT */
/*
 * A session's handle: the memory that the inline probes read. Programs have its offsets compiled
 * in, from rawpmu/span.h, so no member may move.
 */
#ifndef PROBE_SESSION_HANDLE_H
#define PROBE_SESSION_HANDLE_H

#include "common/format/word.h"

#include <linux/perf_event.h>

enum { HANDLE_BYTES = 4096 };

/* The probes have unrolled code for this many counters, and a loop for more. */
enum { UNROLLED_COUNTERS = 4 };
/* Values of .path. The unrolled code for N counters is SPAN_PATH_UNROLLED + N. */
enum { SPAN_PATH_GENERAL = -1, SPAN_PATH_OFF, SPAN_PATH_UNROLLED };

/* Set in an element of .index that names a counter, to tell counter 0 from none. */
#define INDEX_IN_USE BIT(32)

/* A fork wipes this page, and all zeros is a session that is off. */
struct rawpmu {
	int32_t path; /* which code the span probes run */
	uint32_t bytes; /* of .index that are in use */
	uint32_t fence, is_perf;
	uint64_t index[RAWPMU_MAX_COUNTERS]; /* each counter's ECX for rdpmc */

	/* With perf, the probes update .index from these pages whenever a page's lock changes. */
	const volatile struct perf_event_mmap_page *page[RAWPMU_MAX_COUNTERS];
	uint32_t locks; /* the sum of the pages' locks when .index was last updated */
	uint32_t state; /* RAWPMU_WORD_LOST if an event was then on no readable counter */
	uint64_t readable; /* the counters on which rdpmc cannot fault */

	/* A region's handle starts with a copy of the members above. */
	struct session *session;
	uintptr_t thread; /* thread_pointer() of the thread that opened the session */
};

/* Identifies the calling thread with one load, as the probes do. */
static inline uintptr_t thread_pointer(void)
{
	uintptr_t self;

	__asm__("mov %%fs:0, %0" : "=r"(self));
	return self;
}

/* The page after the handle starts with the disturbance word. Without the module it is zeros. */
static inline void *handle_word_page(const struct rawpmu *handle)
{
	return (char *)handle + HANDLE_BYTES;
}

/* Returns a handle whose probes are off, or NULL if memory ran out. */
struct rawpmu *handle_acquire(void);
/* Turns the probes off, and unmaps the module's page. */
void handle_reset(struct rawpmu *handle);
/* Lets a later session reuse the handle, which must have been reset. */
void handle_release(struct rawpmu *handle);

#endif
