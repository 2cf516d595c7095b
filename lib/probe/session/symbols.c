// SPDX-License-Identifier: MIT
/* The span probes as symbols, for other languages and for pointers to functions. */
#define RAWPMU_OUT_OF_LINE_
#include "common/format/word.h"

void rawpmu_begin(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	RAWPMU_BEGIN_(pmu, span);
}

void rawpmu_end(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	(void)pmu;
	RAWPMU_END_(span);
	span->word[1] |= WORD_OUT_OF_LINE;
}

uint64_t rawpmu_read(const struct rawpmu *pmu, unsigned int event)
{
	uint64_t value = (uint64_t)RAWPMU_NO_COUNT;

	if (event < RAWPMU_MAX_COUNTERS)
		RAWPMU_READ_(pmu, event, value);
	return value;
}
