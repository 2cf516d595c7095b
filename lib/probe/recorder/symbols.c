// SPDX-License-Identifier: MIT
/* The region probes as symbols, for RAWPMU_OUT_OF_LINE, other languages and function pointers. */
#define RAWPMU_SYMBOLS_
#include "probe/recorder/guard.h"
#include "probe/recorder/publish.h"
#include "probe/recorder/state.h"
#include "probe/released/region.h"

void rawpmu_enter(struct rawpmu_region *region)
{
	rawpmu_enter_(region);
}

void rawpmu_mark(struct rawpmu_region *region)
{
	if (unlikely(region && released_pass_is_open(recorder_of(region))) &&
	    is_owner(recorder_of(region)))
		released_mark(region);
	else
		RAWPMU_MARK_ASM_(region);
}

void rawpmu_set(struct rawpmu_region *region, unsigned int index, int64_t value)
{
	rawpmu_set_(region, index, value);
}

void rawpmu_arrived(struct rawpmu_region *region, int64_t unix_ns)
{
	rawpmu_arrived_(region, unix_ns);
}

/* The nop stands for the guard's third argument, so that one calibration serves both. */
void rawpmu_leave(struct rawpmu_region *region, uint64_t tag)
{
	__asm__ volatile("nop");
	RAWPMU_LEAVE_ASM_(region, closed, nothing);
	publish_called_pass(region, tag);
	return;
closed:
	rawpmu_leave_closed_(region, tag);
nothing:;
}

void rawpmu_guard_leave_(struct rawpmu_region *region, uint64_t tag, uint64_t ticket)
{
	RAWPMU_LEAVE_ASM_(region, closed, nothing);
	if (guard_may_leave(region, ticket))
		publish_called_pass(region, tag);
	return;
closed:
	rawpmu_leave_closed_(region, tag);
nothing:;
}
