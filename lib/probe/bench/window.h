/* SPDX-License-Identifier: MIT */
/* Measures one call of a benchmark's function, or the part of it that the function marks. */
#ifndef PROBE_BENCH_WINDOW_H
#define PROBE_BENCH_WINDOW_H

#include "probe/bench/wipe.h"

struct window {
	const struct rawpmu *pmu;
	struct wiper *wiper; /* for rawpmu_code_prepare_() to run; may be NULL */
	void (*release)(struct window *window); /* called if an exception leaves the function */

	/* The rest is private, and starts as zeros. */
	struct rawpmu_span span;
	bool open, rehearsing;
	unsigned int flags, preparations;
	void (*function)(void *); /* the one that measure_call() is in */
	double *values;
};

/* Makes @window the calling thread's, until window_detach(). */
int window_attach(struct window *window, struct rawpmu_error *error);
void window_detach(void);
/*
 * Stores nanoseconds and then each count in @values, and returns the flags. An unknown count is
 * NaN. The window is the whole call, unless the function moves its edges with rawpmu_code_begin_()
 * and rawpmu_code_end_().
 */
unsigned int measure_call(struct window *window, void (*function)(void *), void *data,
			  double *values);

#endif
