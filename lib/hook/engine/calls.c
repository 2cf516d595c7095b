// SPDX-License-Identifier: MIT
#include "hook/engine/calls.h"
#include "hook/engine/raw_syscall.h"
#include "hook/engine/sessions.h"
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/state.h"

/* Each measured call takes half a kilobyte of the program's stack, so recursion must be bounded. */
enum { MOST_DEPTH = 64 };

_Static_assert((int)offsetof(struct recorder, thread) - (int)offsetof(struct recorder, handle) ==
		       HANDLE_THREAD,
	       "the stub reads it there");

/* Returns the sum. A signal handler cannot come between the load and the store. */
#define add_unbroken(place, amount)                                        \
	({                                                                 \
		__typeof__(place) old_ = (amount);                         \
		__asm__ volatile("xadd %0, %1" : "+r"(old_), "+m"(place)); \
		old_ + (amount);                                           \
	})

/* Returns whether the thread now has a region for the function. */
static __attribute__((cold, noinline)) bool make_region(const struct site *site)
{
	const struct thread *thread = this_thread;
	enum unmeasured why = UNMEASURED_FAILED;

	if (thread == &in_engine)
		return false;
	if (thread->unmeasured & BIT(site->function) || run_sheltered(open_region, site)) {
		thread = this_thread;
		if (thread->functions[site->function].recorder)
			return true;
		why = thread->unmeasured & BIT(site->function) ? thread->why : UNMEASURED_SPAWNING;
	}
	__atomic_fetch_add(&board->unmeasured[site->function][why], 1, __ATOMIC_RELAXED);
	return false;
}

static bool is_ready(struct recorder *r)
{
	return !((r->idle - settings_word(control_of(r)) - r->thread) & ~RAWPMU_STATE_LIBRARY_);
}

static struct thread *obey(struct thread *thread, const void *recorder)
{
	region_obey(((const struct recorder *)recorder)->region);
	return thread;
}

/* The region is off or sampled, or `rawpmu ctl` wants something. Returns whether to measure. */
static __attribute__((noinline)) bool make_ready(struct recorder *r)
{
	struct region *region = r->region;

	if (settings_word(control_of(r)) != region->settings && !is_busy(r, take_region(r)) &&
	    !run_sheltered(obey, r))
		give_back(r, r->idle);
	if (!region->skip || !region_is_on(region))
		return region_is_on(region);
	if (is_busy(r, take_region(r)))
		return false;
	if (region->skip)
		skip_pass(region);
	else
		give_back(r, r->idle);
	return false;
}

/*
 * A coroutine's stack may end just above its first frame. The kernel loads a signal set before it
 * refuses the request, and so tells whether the page can be read.
 */
static __attribute__((noinline)) bool can_read(struct thread *thread, uintptr_t page)
{
	uintptr_t *known = &thread->stack_pages[page / PAGE_BYTES % STACK_PAGES_REMEMBERED];

	if (*known != page && raw_syscall(SYS_rt_sigprocmask, -1, page, 0, 8) != -EINVAL)
		return false;
	*known = page;
	return true;
}

static uint32_t bytes_to_copy(struct thread *thread, const struct call *call)
{
	uintptr_t start = (uintptr_t)call->stack_arguments;
	uintptr_t next_page = (start + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	uint32_t bytes = call->site->stack_bytes;

	return likely(start + bytes <= next_page) || can_read(thread, next_page) ?
		       bytes :
		       (next_page - start) / 8 * 8;
}

/* After a tail call from a hooked function, the return address and frame pointer are its stub's. */
static uint32_t tail_callers_of(const struct call *call)
{
	if (likely(call->return_address < stubs->entries ||
		   call->return_address >= stubs->call_routines))
		return 0;
	return ((const struct call *)(call->callers_frame - CALL_BYTES))->tail_callers;
}

const void *call_begin(struct call *call)
{
	const struct site *site = call->site;
	uint32_t tail_callers, depth;
	struct hooked *hooked;
	struct thread *thread;
	struct recorder *r;
	uint64_t number;

	call->target = site->moved;
	if (unlikely(!this_thread->functions[site->function].recorder) && !make_region(site))
		return NULL;
	thread = this_thread;
	hooked = &thread->functions[site->function];
	r = hooked->recorder;
	number = add_unbroken(hooked->calls, 1);
	call->calls = add_unbroken(thread->calls, 1);
	if (unlikely(!is_ready(r)) && !make_ready(r))
		return NULL;

	/* A call that is no deeper in the stack than the innermost shows that it was unwound. */
	depth = call < thread->innermost ? thread->depth : 0;
	tail_callers = tail_callers_of(call);
	if (unlikely(depth == MOST_DEPTH || tail_callers & BIT(site->function))) {
		count_unrecorded(r, nested);
		return NULL;
	}
	call->tail_callers = tail_callers | BIT(site->function);
	call->outer = thread->innermost;
	call->depth = thread->depth;
	thread->innermost = call;
	thread->depth = depth + 1;

	call->handle = &r->handle;
	call->number = number;
	call->chosen = hooked->chooses ? r->region->chosen : 0;
	call->copy_bytes = bytes_to_copy(thread, call);
	call->record.tag = site->tag == TAG_CALL_NUMBER || site->tag == TAG_RESULT ?
				   number :
				   call->arguments[site->tag - TAG_FIRST_ARGUMENT];
	add_unbroken(control_of(r)->open_calls, 1);
	return hooked->window;
}

static inline __attribute__((always_inline)) void copy_call(void *record, const struct call *call,
							    const struct recorder *r, uint64_t word)
{
	const struct site *site = call->site;
	uint64_t tag = site->tag == TAG_RESULT ? call->rax : call->record.tag;
	uint64_t *to = record;

	STORE_IN_RING(to++, call->record.word[0]);
	STORE_IN_RING(to++, word);
	STORE_IN_RING(to++, call->record.tsc[0]);
	STORE_IN_RING(to++, load_reading(&call->record.tsc[1]));
	STORE_IN_RING(to++, tag & site->tag_mask);
	STORE_IN_RING(to++, r->handle.opening);
	for (size_t i = 0; i < r->handle.table.bytes / 8; i++)
		STORE_IN_RING(to++, load_reading((const uint64_t *)call->readings + i));
}

/* Another call's end may have chosen other counters since this one's first readings. */
static __attribute__((noinline)) void publish_slowly(const struct call *call, struct recorder *r,
						     uint64_t word)
{
	const struct hooked *hooked = &this_thread->functions[call->site->function];

	copy_call(&r->handle.record, call, r, word);
	if (call->chosen &&
	    (call->chosen != r->region->chosen || call->number != (uint32_t)hooked->calls))
		r->handle.record.word[0] |= RAWPMU_WORD_LOST;
	publish_with_housekeeping(&r->handle);
}

/* For a call that had others inside it. The making of a ring would swamp it, and so drops it. */
static bool accept_nesting(const struct call *call, struct recorder *r)
{
	if (call->record.tsc[0] < this_thread->last_ring_tsc)
		return false;
	if (!control_of(r)->has_nesting)
		control_of(r)->has_nesting = true;
	return true;
}

void call_end(struct call *call)
{
	struct recorder *r = recorder_of(call->handle);
	struct thread *thread = this_thread;
	uint64_t word = *r->word;
	char *slot;

	thread->innermost = call->outer;
	thread->depth = call->depth;
	if (unlikely(thread->calls != call->calls && !accept_nesting(call, r)) ||
	    unlikely(is_busy(r, take_region(r)))) {
		count_unrecorded(r, nested);
	} else if (slot = r->slot, likely(slot < r->short_limit || slot < r->limit)) {
		copy_call(slot, call, r, word);
		__asm__ volatile("prefetchw 256(%0)" : : "r"(slot));
		advance_head(r, slot + 8 * (size_t)r->record_words);
		give_back(r, r->idle);
	} else {
		publish_slowly(call, r, word);
	}
	add_unbroken(control_of(r)->open_calls, -1);
}
