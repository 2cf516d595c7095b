// SPDX-License-Identifier: MIT
/* Both lengths of a benchmark go through this same code, so all but their copies cancels out. */
#include "probe/bench/window.h"
#include "probe/session/session.h"

#include <string.h>

enum { MOST_THREADS = 512 };

/*
 * A function's only argument is the user's, so its window is found by its thread. Thread-local
 * storage would make the library depend on the dynamic loader.
 */
static struct slot {
	uintptr_t thread; /* 0 if the slot is free */
	struct window *window;
} slots[MOST_THREADS];

static struct slot *own_slot(void)
{
	for (struct slot *slot = slots; slot < slots + MOST_THREADS; slot++)
		if (__atomic_load_n(&slot->thread, __ATOMIC_RELAXED) == thread_pointer())
			return slot;
	return NULL;
}

static struct window *own_window(void)
{
	struct slot *slot = own_slot();

	return slot ? slot->window : NULL;
}

int window_attach(struct window *window, const struct rawpmu *pmu, struct rawpmu_error *error)
{
	/* The thread has a slot already if an exception ended its last benchmark. */
	struct slot *slot = own_slot();

	for (size_t i = 0; !slot && i < MOST_THREADS; i++)
		if (__sync_bool_compare_and_swap(&slots[i].thread, 0, thread_pointer()))
			slot = &slots[i];
	if (!slot)
		return fail(error, EAGAIN, "%d benchmarks are running already, which is the limit",
			    MOST_THREADS);
	*window = (struct window){ .pmu = pmu };
	slot->window = window;
	return 0;
}

void window_detach(void)
{
	struct slot *slot = own_slot();

	if (slot)
		__atomic_store_n(&slot->thread, 0, __ATOMIC_RELEASE);
}

/* The code of `rawpmu bench` relies on this to leave the vector registers alone. */
void rawpmu_code_begin_(void)
{
	struct window *window = own_window();

	if (!window)
		return;
	window->open = true;
	rawpmu_begin(window->pmu, &window->span);
}

/* A function may call several that mark a window, so their values are added up. */
void rawpmu_code_end_(void)
{
	struct window *window = own_window();
	const struct session *s;

	if (!window || !window->open)
		return;
	rawpmu_end(window->pmu, &window->span);
	window->open = false;
	s = window->pmu->session;
	window->flags |= rawpmu_flags(window->pmu, &window->span);
	window->values[0] +=
		(double)rawpmu_raw_ticks(window->pmu, &window->span) * 1e6 / (double)s->tsc_khz;
	for (unsigned int i = 0; i < s->counters.count; i++)
		window->values[1 + i] += (double)rawpmu_raw_count(window->pmu, &window->span, i);
}

unsigned int measure_call(struct window *window, void (*function)(void *), void *data,
			  double *values)
{
	memset(values, 0, (1 + window->pmu->session->counters.count) * sizeof(*values));
	window->values = values;
	window->flags = 0;
	rawpmu_code_begin_();
	function(data);
	rawpmu_code_end_();
	return window->flags;
}
