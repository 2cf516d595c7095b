// SPDX-License-Identifier: MIT
#include "hook/engine/calls.h"
#include "hook/engine/raw_syscall.h"
#include "hook/engine/sandbox.h"
#include "hook/engine/sessions.h"
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/state.h"

_Static_assert((int)offsetof(struct recorder, thread) - (int)offsetof(struct recorder, handle) ==
		       HANDLE_THREAD,
	       "the stub reads it there");

/* Each of these is one instruction, so a signal handler cannot come between its load and store. */
#define count_open_call(r, instruction) \
	__asm__ volatile(instruction " %0" : "+m"(control_of(r)->open_calls))

static uint64_t take_number(struct hooked *hooked)
{
	uint64_t number = 1;

	__asm__ volatile("xadd %0, %1" : "+r"(number), "+m"(hooked->calls));
	return number + 1;
}

/* Returns whether the thread now has a region for the function. */
static __attribute__((cold, noinline)) bool make_region(const struct site *site)
{
	const struct thread *thread = this_thread;
	enum unmeasured why = UNMEASURED_FAILED;

	if (thread == &in_engine)
		return false;
	if (filter_is_expected() && !(thread->unmeasured & site->bit)) {
		why = UNMEASURED_SANDBOXED;
	} else if (thread->unmeasured & site->bit || run_sheltered(open_region, site)) {
		thread = this_thread;
		if (thread->functions[site->function].recorder)
			return true;
		why = thread->unmeasured & site->bit ? thread->why : UNMEASURED_SPAWNING;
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

/* How much of the stack arguments' room is in the page of the return address. */
static uint32_t bytes_in_page(const struct call *call)
{
	return -(uintptr_t)call->stack_arguments % PAGE_BYTES;
}

static uint32_t bytes_to_copy(struct thread *thread, const struct call *call)
{
	uint32_t wanted = call->site->stack_bytes, safe = bytes_in_page(call);

	if (wanted <= safe || can_read(thread, (uintptr_t)call->stack_arguments + safe))
		return wanted;
	return safe;
}

/* After a tail call from a hooked function, the return address and frame pointer are its stub's. */
static bool is_tail_call(const struct call *call)
{
	return (size_t)(call->return_address - stubs.entries) < bytes_of_all_stubs();
}

static inline __attribute__((always_inline)) const void *
open_call(struct call *call, struct thread *thread, struct hooked *hooked, uint32_t depth)
{
	call->depth = depth;
	thread->depth = depth + 1;
	thread->open[depth] = call;
	call->calls = ++thread->calls;
	call->number = take_number(hooked);
	call->record.tag = *(const uint64_t *)((const char *)call + call->site->tag_at_entry);
	call->handle = &hooked->recorder->handle;
	count_open_call(hooked->recorder, "incq");
	return hooked->window;
}

static const void *pass_over(struct thread *thread, struct hooked *hooked)
{
	thread->calls++;
	take_number(hooked);
	return NULL;
}

static __attribute__((noinline)) const void *begin_unusual_call(struct call *call)
{
	const struct site *site = call->site;
	uint32_t tail_callers = 0, depth;
	struct hooked *hooked;
	struct thread *thread;

	if (!this_thread->functions[site->function].recorder && !make_region(site))
		return NULL;
	thread = this_thread;
	hooked = &thread->functions[site->function];
	if (!is_ready(hooked->recorder) && !make_ready(hooked->recorder))
		return pass_over(thread, hooked);

	/* A frame that is no higher in the stack than this one has been unwound. */
	for (depth = thread->depth; depth && thread->open[depth - 1] <= call;)
		depth--;
	if (is_tail_call(call))
		tail_callers =
			((const struct call *)(call->callers_frame - CALL_BYTES))->tail_callers;
	if (depth == MOST_DEPTH || tail_callers & site->bit) {
		count_unrecorded(hooked->recorder, nested);
		return pass_over(thread, hooked);
	}
	call->tail_callers = tail_callers | site->bit;
	call->copy_bytes = bytes_to_copy(thread, call);
	return open_call(call, thread, hooked, depth);
}

const void *call_begin(struct call *call)
{
	const struct site *site = call->site;
	struct thread *thread = this_thread;
	struct hooked *hooked = &thread->functions[site->function];

	call->target = site->moved;
	if (unlikely(!hooked->recorder || !is_ready(hooked->recorder) || thread->depth ||
		     is_tail_call(call) || site->stack_bytes > bytes_in_page(call)))
		return begin_unusual_call(call);
	call->tail_callers = site->bit;
	call->copy_bytes = site->stack_bytes;
	return open_call(call, thread, hooked, 0);
}

static inline __attribute__((always_inline)) void copy_call(void *record, const struct call *call,
							    const struct recorder *r, uint64_t word)
{
	const struct site *site = call->site;
	uint64_t tag = site->tags_result ? call->rax : call->record.tag;
	size_t counters = r->handle.table.bytes / 8;
	uint64_t *to = record;

	STORE_IN_RING(to++, call->record.word[0]);
	STORE_IN_RING(to++, word);
	STORE_IN_RING(to++, call->record.tsc[0]);
	STORE_IN_RING(to++, load_reading(&call->record.tsc[1]));
	STORE_IN_RING(to++, tag & site->tag_mask);
	STORE_IN_RING(to++, r->handle.opening);
	for (size_t i = 0; i < counters; i++)
		STORE_IN_RING(to++, load_reading((const uint64_t *)call->readings + i));
}

static __attribute__((noinline)) void publish_slowly(const struct call *call, struct recorder *r,
						     uint64_t word)
{
	struct hooked *hooked = &this_thread->functions[call->site->function];

	copy_call(&r->handle.record, call, r, word);
	/* Another call's end has chosen other counters since this one began. */
	if (call->number <= hooked->calls_at_choice)
		r->handle.record.word[0] |= RAWPMU_WORD_LOST;
	if (r->region->layout.chosen_from)
		hooked->calls_at_choice = hooked->calls;
	publish_with_housekeeping(&r->handle);
}

/* A signal handler that comes between the test and the store leaves the region as it found it. */
static inline __attribute__((always_inline)) void publish_call(const struct call *call,
							       struct recorder *r, uint64_t word)
{
	uint64_t busy = r->thread + STATE_BUSY;
	char *slot;

	if (unlikely(__atomic_load_n(&r->state, __ATOMIC_RELAXED) == busy)) {
		count_unrecorded(r, nested);
		return;
	}
	__atomic_store_n(&r->state, busy, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	slot = r->slot;
	if (unlikely(slot >= r->short_limit && slot >= r->limit)) {
		publish_slowly(call, r, word);
		return;
	}
	copy_call(slot, call, r, word);
	__asm__ volatile("prefetchw 256(%0)" : : "r"(slot));
	advance_head(r, slot + 8 * (size_t)r->record_words);
	give_back(r, r->idle);
}

/* For a call that had others inside it. The making of a ring would swamp it, and so drops it. */
static __attribute__((noinline)) void end_outer_call(const struct call *call, struct recorder *r,
						     uint64_t word)
{
	if (call->record.tsc[0] < this_thread->last_ring_tsc) {
		count_unrecorded(r, nested);
		return;
	}
	if (!control_of(r)->has_nesting)
		control_of(r)->has_nesting = true;
	publish_call(call, r, word);
}

void call_end(struct call *call)
{
	struct recorder *r = recorder_of(call->handle);
	struct thread *thread = this_thread;
	uint64_t word = *r->word;

	thread->depth = call->depth;
	count_open_call(r, "decq");
	if (unlikely(thread->calls != call->calls))
		end_outer_call(call, r, word);
	else
		publish_call(call, r, word);
}
