// SPDX-License-Identifier: MIT
/* The region probes as symbols, for other languages and for pointers to functions. */
#define RAWPMU_OUT_OF_LINE_
#include "probe/recorder/handle.h"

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
