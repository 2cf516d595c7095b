// SPDX-License-Identifier: GPL-2.0
#include "tests/selftests/released/program.h"
#include "tests/fixtures/release-0/include/rawpmu.h"
#include "tests/support/workloads.h"

/* Only the released span.h and region.h have these names. */
#if !defined(RAWPMU_TO_RUNG_) || !defined(RAWPMU_TO_LOW_RUNG_)
#error "this file must be built with the released headers"
#endif

struct rawpmu *released_open(const char *backend, const char *events, int fence, int cpu)
{
	struct rawpmu_opts opts = {
		.size = sizeof(opts), .backend = backend, .pin = 1, .cpu = cpu, .fence = fence
	};
	struct rawpmu_error error;

	return rawpmu_open(events, &opts, &error);
}

unsigned int released_span(const struct rawpmu *pmu, int64_t counts[2], int64_t *raw_ticks)
{
	struct rawpmu_span span;

	rawpmu_begin(pmu, &span);
	LOOP(1000);
	rawpmu_end(pmu, &span);
	*raw_ticks = rawpmu_raw_ticks(pmu, &span);
	return rawpmu_counts(pmu, &span, counts, 2);
}

int64_t released_bare_reads(const struct rawpmu *pmu)
{
	uint64_t before = rawpmu_read(pmu, 0);

	LOOP(1000);
	return rawpmu_delta(pmu, 0, before, rawpmu_read(pmu, 0));
}

static __attribute__((noinline)) void one_pass(struct rawpmu_region *region, uint64_t tag)
{
	rawpmu_enter(region);
	NOPS(20);
	rawpmu_mark(region);
	LOOP(100);
	rawpmu_mark(region);
	NOPS(3);
	rawpmu_leave(region, tag);
}

bool released_passes(struct rawpmu *pmu, unsigned int flags, unsigned int one_in, int passes)
{
	struct rawpmu_region_opts opts = {
		.size = sizeof(opts), .flags = flags, .one_in = one_in, .ring_bytes = 64 << 10
	};
	struct rawpmu_region *region = rawpmu_region_with(pmu, "path", "a,b,c", &opts, NULL);

	for (int tag = 0; tag < passes; tag++) {
		one_pass(region, tag);
		rawpmu_enter(region);
		rawpmu_cancel(region);
		rawpmu_leave(region, UINT64_MAX);
	}
	return region;
}
