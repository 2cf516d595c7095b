// SPDX-License-Identifier: MIT
#include "hook/engine/calls.h"
#include "hook/engine/raw_syscall.h"
#include "hook/engine/sandbox.h"
#include "hook/engine/sessions.h"
#include "probe/recorder/control.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/state.h"

/* Returns the new count. It is one instruction, so no signal handler comes in the middle. */
static uint64_t count_call(uint64_t *count)
{
	uint64_t before = 1;

	__asm__ volatile("xadd %0, %1" : "+r"(before), "+m"(*count));
	return before + 1;
}

/* Returns whether the thread now has a region for the function. */
static __attribute__((cold, noinline)) bool make_region(const struct site *site)
{
	const struct thread *thread = this_thread;
	enum unmeasured why = UNMEASURED_FAILED;

	if (thread == &in_engine)
		return false;
	if (filter_is_expected() && !(thread->unmeasured & BIT(site->function))) {
		why = UNMEASURED_SANDBOXED;
	} else if (thread->unmeasured & BIT(site->function) || run_sheltered(open_region, site)) {
		thread = this_thread;
		if (thread->functions[site->function].handle)
			return true;
		why = thread->unmeasured & BIT(site->function) ? thread->why : UNMEASURED_SPAWNING;
	}
	__atomic_fetch_add(&board->unmeasured[site->function][why], 1, __ATOMIC_RELAXED);
	return false;
}

static struct thread *obey(struct thread *thread, const void *recorder)
{
	region_obey(((const struct recorder *)recorder)->region);
	return thread;
}

/* Follows `rawpmu ctl` and the sampling. Returns whether to measure the call. */
static bool make_ready(struct recorder *r)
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
static bool can_read(struct thread *thread, uintptr_t page)
{
	uintptr_t *known = &thread->stack_pages[page / PAGE_BYTES % STACK_PAGES_REMEMBERED];

	if (*known != page && raw_syscall(SYS_rt_sigprocmask, -1, page, 0, 8) != -EINVAL)
		return false;
	*known = page;
	return true;
}

static uint32_t bytes_to_copy(struct thread *thread, const struct call *call)
{
	uint32_t wanted = call->site->stack_bytes;
	uint32_t safe = -(uintptr_t)call->stack_arguments % PAGE_BYTES;

	if (wanted <= safe || can_read(thread, (uintptr_t)call->stack_arguments + safe))
		return wanted;
	return safe;
}

/* After a tail call from a hooked function, the return address and frame pointer are its stub's. */
static uint32_t tail_callers_of(const struct call *call)
{
	if ((size_t)(call->return_address - stubs.entries) >= stubs.entries_bytes)
		return 0;
	return ((const struct call *)(call->callers_frame - CALL_BYTES))->tail_callers;
}

/* Returns false if a frame for this call could let the stack grow without bound. */
static bool nest_call(struct call *call, struct thread *thread)
{
	uint32_t depth = thread->depth, tail_callers = tail_callers_of(call);

	/* A frame that is no higher in the stack than this one has been unwound. */
	while (depth && thread->open[depth - 1] <= call)
		depth--;
	if (depth == MOST_DEPTH || tail_callers & BIT(call->site->function))
		return false;
	call->tail_callers = tail_callers | BIT(call->site->function);
	call->depth = depth;
	thread->depth = depth + 1;
	thread->open[depth] = call;
	return true;
}

const void *call_begin(struct call *call)
{
	const struct site *site = call->site;
	struct hooked *hooked;
	struct thread *thread;
	struct recorder *r;
	bool is_wanted;

	if (!this_thread->functions[site->function].handle && !make_region(site))
		return NULL;
	thread = this_thread;
	hooked = &thread->functions[site->function];
	r = recorder_of(hooked->handle);
	call->calls = ++thread->calls;
	call->number = count_call(&control_of(r)->calls_begun);
	is_wanted = make_ready(r);
	hooked->usual_settings = usual_settings(r, site);
	if (!is_wanted || !nest_call(call, thread)) {
		if (is_wanted)
			count_unrecorded(r, nested);
		count_call(&control_of(r)->calls_ended);
		return NULL;
	}
	call->handle = hooked->handle;
	call->copy_bytes = bytes_to_copy(thread, call);
	call->record.tag = site->tag == TAG_CALL_NUMBER || site->tag == TAG_RESULT ?
				   call->number :
				   call->arguments[site->tag - TAG_FIRST_ARGUMENT];
	return hooked->window;
}

static void fill_record(struct recorder *r, const struct call *call, uint64_t word)
{
	const struct site *site = call->site;
	struct record *record = &r->handle.record;

	record->word[0] = call->record.word[0];
	record->word[1] = word;
	record->tsc[0] = call->record.tsc[0];
	record->tsc[1] = call->record.tsc[1];
	record->tag = (site->tag == TAG_RESULT ? call->rax : call->record.tag) & site->tag_mask;
	__builtin_memcpy((char *)record + offsetof(struct record, path), &r->handle.opening, 8);
	for (size_t i = 0; i < r->handle.table.bytes / 4; i++)
		((volatile uint32_t *)r->handle.readings)[i] = call->readings[i];
}

/* Each pass chooses the counters of the next, and so changes those of a call that is still open. */
static void check_choice(struct recorder *r, const struct call *call)
{
	struct hooked *hooked = &this_thread->functions[call->site->function];

	if (call->number <= hooked->calls_at_choice)
		r->handle.record.word[0] |= RAWPMU_WORD_LOST;
	hooked->calls_at_choice = control_of(r)->calls_begun;
}

void call_end(struct call *call)
{
	struct recorder *r = recorder_of(call->handle);
	struct thread *thread = this_thread;
	uint64_t word = *r->word;
	bool has_nesting = thread->calls != call->calls;

	thread->depth = call->depth;
	count_call(&control_of(r)->calls_ended);
	/* The making of a ring would swamp the pass that it was in. */
	if ((has_nesting && call->record.tsc[0] < thread->last_ring_tsc) ||
	    is_busy(r, take_region(r))) {
		count_unrecorded(r, nested);
		return;
	}
	if (has_nesting && !control_of(r)->has_nesting)
		control_of(r)->has_nesting = true;
	fill_record(r, call, word);
	if (r->region->layout.chosen_from)
		check_choice(r, call);
	publish_with_housekeeping(&r->handle);
}
