// SPDX-License-Identifier: MIT
/* The inline probes as symbols, for other languages and for pointers to functions. */
#define RAWPMU_OUT_OF_LINE_
#include "probe/recorder/region.h"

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

void rawpmu_enter(struct rawpmu_region *region)
{
	rawpmu_enter_(region);
}

void rawpmu_mark(struct rawpmu_region *region)
{
	RAWPMU_MARK_(region);
}

void rawpmu_leave(struct rawpmu_region *region, uint64_t tag)
{
	RAWPMU_LEAVE_(region, closed);
	region->record.word[1] |= WORD_OUT_OF_LINE;
	rawpmu_publish_(region, tag);
closed:;
}

void rawpmu_cancel(struct rawpmu_region *region)
{
	rawpmu_cancel_(region);
}
