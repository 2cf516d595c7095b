/* SPDX-License-Identifier: MIT */
/*
 * What the two halves of the hook share. The preloaded library has the stubs, where the program's
 * unwinder can find them. The engine is loaded apart with a libc of its own, so it never calls a
 * function that is hooked, and never needs a lock that the program may be holding.
 *
 *	entry -> jump near the function -> stub -> call_begin()
 *					   stub: read, call the moved prologue, read
 *					   stub -> call_end(), and back to the caller
 */
#ifndef HOOK_CALL_H
#define HOOK_CALL_H

/* clang-format off */
#define SITES		35	/* for the functions, and then to calibrate each number of detours */
#define SITE_BYTES	64
#define SITE_STACK_BYTES 20
#define SITE_CALLEE	32
#define SITE_RESUME	40
#define CALL_ROUTINE_BYTES 16
#define USUAL_COPY	64

/* From the stub's frame pointer. With the two words above it, a frame keeps 64-byte alignment. */
#define CALL_BYTES	368
#define CALL_WORD	(-368)
#define CALL_TSC	(-352)
#define CALL_READINGS	(-320)
#define CALL_AT_RDI	(-128)
#define CALL_AT_RSI	(-120)
#define CALL_AT_RDX	(-112)
#define CALL_AT_RCX	(-104)
#define CALL_AT_R8	(-96)
#define CALL_AT_R9	(-88)
#define CALL_AT_RAX	(-80)
#define CALL_AT_R10	(-72)
#define CALL_AT_R11	(-64)
#define CALL_SITE	(-56)
#define CALL_HANDLE	(-48)
#define CALL_TARGET	(-40)
#define CALL_COPY_BYTES	(-32)

#define HANDLE_THREAD	(-72)	/* the owner, in a region's handle */
/* clang-format on */

#ifndef __ASSEMBLER__
#include "common/hooking/protocol.h"
#include "probe/session/routines.h"

#include <link.h>

/* One hooked function of the process. */
struct site {
	const void *moved; /* its moved prologue */
	uint64_t tag_mask;
	uint32_t function, stack_bytes;
	uint32_t bit; /* for its function, in a mask */
	uint16_t tag_at_entry; /* where in struct call the tag then is */
	bool tags_result;
	uint64_t callee, resume; /* of a call in that prologue */
} __attribute__((aligned(SITE_BYTES)));

/*
 * The stub's stack frame. A call's readings stay here until it returns, so calls may nest, overlap
 * or be unwound in any way with nothing to clean up.
 */
struct call {
	struct record record;
	uint32_t readings[2 * RAWPMU_MAX_COUNTERS];
	uint64_t arguments[6], rax, r10, r11; /* on entry, and later on return */
	const struct site *site;
	struct rawpmu_region *handle;
	const void *target; /* the site's moved prologue */
	uint32_t copy_bytes; /* of the stack arguments */
	uint32_t tail_callers; /* the mask of this function and those that have tail-called it */
	uint32_t calls, depth; /* the thread's, on entry */
	uint64_t number; /* among the thread's calls of this function, from 1 */
	uint64_t unused;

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
	const char *entries, *call_routines; /* one of each for a site, all in that order */
	const struct window (*windows)[ROUTINE_SIZES]; /* by fence, and by routine_size() */

	/* These are from the program's libc. */
	int (*for_each_object)(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data);
	int (*set_cancel_type)(int type, int *old);
};

/* What it gets back. The first two touch no vector or x87 register. */
struct engine {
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

#endif
