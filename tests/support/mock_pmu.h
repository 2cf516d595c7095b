/* SPDX-License-Identifier: MIT */
/* A session on made-up counters, for probes that run under TRACE(). */
#ifndef TESTS_SUPPORT_MOCK_PMU_H
#define TESTS_SUPPORT_MOCK_PMU_H

#include "probe/session/session.h"
#include "tests/support/trace.h"

#include <stdlib.h>

static struct session session = { .backend = &module_backend,
				  .too_long = UINT64_MAX / 64,
				  .tsc_khz = 1000000,
				  .ns_per_tick = BIT(NS_PER_TICK_BITS) };
static struct perf_event_mmap_page pages[RAWPMU_MAX_COUNTERS];
static uint64_t counters[64]; /* the general-purpose ones, and from 32 the fixed ones */

static uint64_t mock_rdpmc(uint32_t index)
{
	/* The real one would fault. */
	if ((index & ~BIT(30)) >= 32)
		abort();
	return counters[index >> 25 | (index & 31)];
}

/* Event i is on counter i. */
static inline struct rawpmu *mock(unsigned int count, enum rawpmu_fence fence, unsigned int width)
{
	struct rawpmu *pmu = handle_acquire();

	trace.rdpmc = mock_rdpmc;
	session.handle = pmu;
	session.backend = &module_backend;
	session.fence = fence;
	session.counters = (struct counters){ .count = count };
	*pmu = (struct rawpmu){ .table = { .bytes = 8 * count, .fence = fence },
				.session = &session,
				.thread = thread_pointer() };
	for (unsigned int i = 0; i < count; i++) {
		pmu->table.index[i] = INDEX_IN_USE | i;
		session.counters.masks[i] = width_mask(width);
	}
	handle_enable(pmu);
	return pmu;
}

/* The @index is as perf's page has it: 1 more than rdpmc's, or 0 for no counter. */
static inline void perf_moves(unsigned int member, uint32_t index)
{
	pages[member].index = index;
	pages[member].lock += 2;
}

/* Six general-purpose counters and three fixed ones can be read, or more for more events. */
static inline struct rawpmu *mock_perf(unsigned int count, enum rawpmu_fence fence)
{
	struct rawpmu *pmu = mock(count, fence, 48);

	session.backend = &perf_backend;
	session.counters.is_perf = true;
	pmu->table.is_perf = true;
	pmu->table.locks = LOCKS_UNKNOWN;
	pmu->table.readable = 0x70000003f | (BIT(count) - 1);
	for (unsigned int i = 0; i < count; i++) {
		pmu->table.index[i] = 0;
		pmu->table.page[i] = &pages[i];
		perf_moves(i, 1 + i);
	}
	handle_enable(pmu);
	return pmu;
}

#endif
