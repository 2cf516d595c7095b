/* SPDX-License-Identifier: MIT */
/* What the engine knows of the process, and of each thread. */
#ifndef HOOK_ENGINE_STATE_H
#define HOOK_ENGINE_STATE_H

#include "hook/call.h"
#include "probe/recorder/region.h"

enum { STACK_PAGES_REMEMBERED = 8 };
/* Each measured call takes half a kilobyte of the program's stack, so recursion must be bounded. */
enum { MOST_DEPTH = 64 };

/* One thread's use of one hooked function. */
struct hooked {
	struct rawpmu_region *handle; /* NULL until its first call */
	uint64_t usual_settings; /* the ring's, while the stub may begin calls itself; or else 0 */
	const void *window;
	uint64_t
		calls_at_choice; /* those begun when the region last chose which counters to read */
};

/* A thread with a session has a page for this, which a fork wipes. Others share a constant one. */
struct thread {
	uint32_t calls; /* of any hooked function, and of the engine for a new library */
	uint32_t depth; /* how many of .open are in use */
	const struct call
		*open[MOST_DEPTH]; /* They may have been unwound, and are only compared. */
	struct hooked functions[SITES];
	uintptr_t stack_pages[STACK_PAGES_REMEMBERED]; /* that were found to be readable */

	uint32_t unmeasured; /* the mask of the functions that have no region */
	enum unmeasured why;
	uint64_t last_ring_tsc; /* when it last made one */
	struct session *session;
	pthread_mutex_t alive; /* robust, and held by the thread until it is gone */
	struct thread *next;
};

#pragma GCC visibility push(hidden)
extern __thread struct thread *this_thread __attribute__((tls_model("initial-exec")));
/* this_thread before the first call, and while the engine itself is running. */
extern struct thread new_thread, in_engine;

extern struct stubs stubs;
extern struct hook_board *board; /* NULL until a function is hooked */
/* By function. .detours stays as it was first set, since the regions are calibrated for it. */
extern struct hook {
	struct hook_options options;
	unsigned int detours;
	bool is_patched; /* now or earlier; set last */
} hooks[MOST_HOOKS];
#pragma GCC visibility pop

/* The value for hooked.usual_settings. */
static inline uint64_t usual_settings(const struct recorder *r, const struct site *site)
{
	const struct region *region = r->region;
	bool is_usual = region_is_on(region) && region->one_in <= 1 &&
			!region->layout.chosen_from && !r->handle.table.is_perf &&
			site->stack_bytes == USUAL_COPY &&
			(site->tag == TAG_CALL_NUMBER || site->tag == TAG_RESULT);

	return is_usual ? region->settings : 0;
}

static inline const char *stub_of(const struct site *site)
{
	return stubs.entries + (site - stubs.sites) * (stubs.entries_bytes / SITES);
}

#endif
