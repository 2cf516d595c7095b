/* SPDX-License-Identifier: MIT */
/* The routines that the span probes jump to when their reads are not inline. */
#ifndef PROBE_SESSION_ROUTINES_H
#define PROBE_SESSION_ROUTINES_H

/* Up to this many counters have straight-line code. One more routine, with a loop, has the rest. */
#define MOST_UNROLLED 8

#ifndef __ASSEMBLER__
#include "common/support/base.h"

enum {
	INLINE_COUNTERS = 4,
	FENCES = RAWPMU_FENCE_SERIALIZE + 1,
	ROUTINE_SIZES = MOST_UNROLLED + 2
};

struct span_routines {
	const void *begin;
	const void *whole_end; /* for RAWPMU_OTHER_VIEW_ */
	const void *end_reads; /* for RAWPMU_LFENCE_VIEW_, once the probe has read the TSC */
};

/* By fence, by whether the backend is perf, and by routine_size(). */
extern const struct span_routines span_routines[FENCES][2][ROUTINE_SIZES];

static inline unsigned int routine_size(unsigned int counters)
{
	return MIN(counters, ROUTINE_SIZES - 1);
}
#endif

#endif
