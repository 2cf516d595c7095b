// SPDX-License-Identifier: MIT
/*
 * The span probes as symbols, for RAWPMU_OUT_OF_LINE, other languages and pointers to functions.
 * Between them the span holds the handle itself, which the end probe of every release accepts.
 */
#define RAWPMU_SYMBOLS_
#include "probe/session/handle.h"

void rawpmu_begin(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	struct rawpmu_span *begun = span;

	RAWPMU_BEGIN_ASM_(RAWPMU_CHECK_FOR_NULL_, pmu, span);
	begun->session = begun->session ? pmu : NULL;
}

void rawpmu_end(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	const struct rawpmu *began_with = span->session;

	/* The view lets the probe read the TSC before it takes any branch. */
	if (likely(pmu && began_with == pmu && pmu->table.fence == RAWPMU_FENCE_LFENCE))
		span->session = (const struct rawpmu *)((uintptr_t)pmu + RAWPMU_LFENCE_VIEW_);
	RAWPMU_END_ASM_(span);
	span->session = began_with;
	span->word[1] |= WORD_OUT_OF_LINE;
}

uint64_t rawpmu_read(const struct rawpmu *pmu, unsigned int event)
{
	uint64_t value = (uint64_t)RAWPMU_NO_COUNT;

	if (event < RAWPMU_MAX_COUNTERS)
		RAWPMU_READ_(pmu, event, value);
	return value;
}
