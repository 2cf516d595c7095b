/* SPDX-License-Identifier: MIT */
/*
 * What the two halves of the hook share. The preloaded library has the stubs, where the program's
 * unwinder can find them. The engine is loaded apart with a libc of its own, so it never calls a
 * function that is hooked, and never needs a lock that the program may be holding.
 *
 *	entry -> jump near the function -> stub: begin, read, call the moved prologue, read, end
 *
 * The stub begins and ends the usual call itself, and leaves any other to the engine.
 */
#ifndef HOOK_CALL_H
#define HOOK_CALL_H

#include "common/hooking/protocol.h"
#include "hook/offsets.h"
#include "probe/session/routines.h"

#include <link.h>

/* One hooked function of the process. */
struct site {
	const void *moved; /* its moved prologue */
	uint64_t tag_mask;
	int64_t tag_on_return; /* where the tag then is, from the frame pointer */
	uint64_t callee, resume; /* of a call in that prologue */
	uint32_t stack_bytes;
	uint32_t function;
	enum hook_tag tag;
} __attribute__((aligned(SITE_BYTES)));

/*
 * The stub's stack frame. A call's readings stay here until it returns, so calls may nest, overlap
 * or be unwound in any way with nothing to clean up.
 */
struct call {
	struct record record;
	uint32_t readings[2 * RAWPMU_MAX_COUNTERS];

	/* These are set only for the engine, or by it. */
	const struct site *site;
	uint64_t number; /* among the thread's calls of this function, from 1 */
	uint64_t copy_bytes; /* of the stack arguments */
	uint64_t unused;

	uint64_t arguments[6], r10, r11, rax; /* on entry, and later on return */
	struct rawpmu_region *handle;
	uint32_t tail_callers; /* the mask of this function and those that have tail-called it */
	uint32_t depth, calls; /* the thread's, on entry */

	const char *callers_frame, *return_address;
	uint64_t stack_arguments[];
};

/* The part of a stub that reads one number of counters with one fence, as offsets into the stub. */
struct window {
	uint32_t code;
	uint32_t nothing[MOST_DETOURS]; /* as a function, only 1 jump back to it, or 2, or 3 */
};

/* What the preloaded library gives the engine. */
struct stubs {
	struct site *sites;
	const char *entries, *call_routines; /* one of each for a site */
	size_t entries_bytes; /* of all the stubs, which have one size */
	const struct window (*windows)[ROUTINE_SIZES]; /* by fence, and by routine_size() */

	/* These are from the program's libc. */
	int (*for_each_object)(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data);
	int (*set_cancel_type)(int type, int *old);
};

/* What it gets back. call_begin() and call_end() touch no vector or x87 register. */
struct engine {
	intptr_t thread_offset; /* from the thread pointer to the address of its struct thread */
	/* Returns the code of a window, or NULL if the call is to go unmeasured. */
	const void *(*call_begin)(struct call *call);
	void (*call_end)(struct call *call);
	/* The object that holds @address has been relocated, and has yet to run. */
	void (*object_starts)(const void *address);
	void (*before_filter)(void); /* The program seems about to add a seccomp filter. */
	void (*after_fork)(void); /* in the child */
};

#define HOOK_ENGINE_FILE "librawpmu-hook.so"
/* The engine's one entry. It fills in @engine, and then hooks the objects that are loaded. */
typedef void engine_start_function(const struct stubs *stubs, struct engine *engine);

#endif
