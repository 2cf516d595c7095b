/* SPDX-License-Identifier: MIT */
/* Measures one call of a benchmark's function, or the part of it that the function marks. */
#ifndef PROBE_BENCH_WINDOW_H
#define PROBE_BENCH_WINDOW_H

#include "common/support/base.h"

/* Its members are private. */
struct window {
	struct rawpmu_span span;
	const struct rawpmu *pmu;
	bool open;
	unsigned int flags;
	double *values;
};

/* Makes @window the calling thread's, until window_detach(). */
int window_attach(struct window *window, const struct rawpmu *pmu, struct rawpmu_error *error);
void window_detach(void);
/*
 * Stores nanoseconds and then each count in @values, and returns the flags. The window is the whole
 * call, unless the function moves its edges with rawpmu_code_begin_() and rawpmu_code_end_().
 */
unsigned int measure_call(struct window *window, void (*function)(void *), void *data,
			  double *values);

#endif
