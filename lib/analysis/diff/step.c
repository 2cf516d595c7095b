// SPDX-License-Identifier: MIT
#include "analysis/diff/step.h"

#include <math.h>

/* Lengths of the same number of steps can differ by this much. */
enum { JITTER_TICKS = 2 };
/* The coarsest TSCs step by 10 ns, so a wider gap between lengths is the program's own. */
#define COARSEST_NS 12.0

void step_finder_add(struct step_finder *finder, const struct pass *pass)
{
	const struct stream *stream = pass->stream;
	double ns_per_tick = 1e6 / (double)stream->tsc_khz;
	const struct pass *timed = pass->hops ? pass->hops[0] : pass;
	uint64_t ticks = timed->end_tsc - timed->start_tsc;

	if (stream->tsc_step) {
		finder->stated_ns = MAX(finder->stated_ns, (double)stream->tsc_step * ns_per_tick);
	} else if (ticks < STEP_MOST_TICKS && !stream->cpu.emulated) {
		finder->ns_per_tick = ns_per_tick;
		finder->seen[ticks] = true;
	}
}

/* With a step, the lengths lie in narrow clusters. Returns the least distance between two, or 0. */
static double step_in_lengths(const struct step_finder *finder)
{
	int start = -1, last = -1, least = STEP_MOST_TICKS;

	for (int ticks = 0; ticks < STEP_MOST_TICKS; ticks++) {
		if (!finder->seen[ticks])
			continue;
		if (start >= 0 && ticks - last > JITTER_TICKS)
			least = MIN(least, ticks - start);
		if (start < 0 || ticks - last > JITTER_TICKS)
			start = ticks;
		if (ticks - start > 2 * JITTER_TICKS)
			return 0;
		last = ticks;
	}
	return least * finder->ns_per_tick <= COARSEST_NS ? least * finder->ns_per_tick : 0;
}

double step_found(const struct step_finder *finder)
{
	double ns = fmax(finder->stated_ns, step_in_lengths(finder));

	return ns > 1 ? round(ns) + 1 : 1;
}
