// SPDX-License-Identifier: MIT
/* Both lengths of a benchmark go through this same code, so all but their copies cancels out. */
#include "probe/bench/window.h"
#include "probe/session/session.h"
#include "probe/session/typical.h"

#include <emmintrin.h>
#include <math.h>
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

int window_attach(struct window *window, struct rawpmu_error *error)
{
	/* The thread has a slot already if a longjmp() ended its last benchmark. */
	struct slot *slot = own_slot();

	for (size_t i = 0; !slot && i < MOST_THREADS; i++)
		if (__sync_bool_compare_and_swap(&slots[i].thread, 0, thread_pointer()))
			slot = &slots[i];
	if (!slot)
		return fail(error, EAGAIN, "%d benchmarks are running already, which is the limit",
			    MOST_THREADS);
	slot->window = window;
	return 0;
}

void window_detach(void)
{
	struct slot *slot = own_slot();

	if (slot)
		__atomic_store_n(&slot->thread, 0, __ATOMIC_RELEASE);
}

/* An exception from a function that the measured one has called may yet be caught. */
void rawpmu_code_abandon_(void (*function)(void *))
{
	struct window *window = own_window();

	if (!window || (function && function != window->function))
		return;
	window_detach();
	window->release(window);
}

/*
 * The window after this call is a rehearsal, and is dropped. It brings back the probes' code and
 * data, which a set-up or the wiper has displaced, so that the real window does not wait for them.
 */
void rawpmu_code_prepare_(void)
{
	struct window *window = own_window();

	if (!window)
		return;
	if (window->wiper)
		wiper_run(window->wiper);
	/* The probes' own fences do not wait for the set-up's stores. */
	_mm_mfence();
	dither(window->pmu->session->tsc_step, (int)window->preparations++);
	window->rehearsing = true;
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

static double known(int64_t count)
{
	return count == RAWPMU_NO_COUNT ? NAN : (double)count;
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
	if (window->rehearsing) {
		window->rehearsing = false;
		return;
	}
	s = window->pmu->session;
	window->flags |= rawpmu_flags(window->pmu, &window->span);
	window->values[0] +=
		known(rawpmu_raw_ticks(window->pmu, &window->span)) * 1e6 / (double)s->tsc_khz;
	for (unsigned int i = 0; i < s->counters.count; i++)
		window->values[1 + i] += known(rawpmu_raw_count(window->pmu, &window->span, i));
}

unsigned int measure_call(struct window *window, void (*function)(void *), void *data,
			  double *values)
{
	memset(values, 0, (1 + window->pmu->session->counters.count) * sizeof(*values));
	window->values = values;
	window->flags = 0;
	window->function = function;
	rawpmu_code_begin_();
	function(data);
	rawpmu_code_end_();
	return window->flags;
}
