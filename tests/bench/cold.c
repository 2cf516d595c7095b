// SPDX-License-Identifier: MIT
/*
 * On this host: what empty spans and passes read, and what they cost, when they are cold. The right
 * reading is 0. A pass's reading is taken from its private record, as a reader would work it out.
 */
#include "probe/recorder/region.h"
#include "tests/bench/timing.h"
#include "tests/bench/wipe.h"

#include <stdio.h>
#include <x86intrin.h>

enum { FLUSHED_RUNS = 4001 };

static struct rawpmu *pmu;
static struct rawpmu_region *region;
static struct rawpmu_span span;
static double ns_per_tick;

static void flush(const void *memory, size_t bytes)
{
	for (size_t i = 0; i < bytes; i += LINE)
		_mm_clflush((const char *)memory + i);
}

static void flush_probes_data(void)
{
	flush(&span, sizeof(span));
	flush(pmu, sizeof(*pmu));
	flush(recorder_of(region), 1024);
	_mm_mfence();
}

static void stay_warm(void)
{
}

#define TIMED(name, ...)                                                \
	static __attribute__((noinline, aligned(64))) double name(void) \
	{                                                               \
		struct rawpmu_region *r = region;                       \
		const struct rawpmu *p = pmu;                           \
		uint64_t start;                                         \
		__asm__ volatile("lfence" : "+r"(r), "+r"(p));          \
		start = read_tsc();                                     \
		LFENCE();                                               \
		__VA_ARGS__;                                            \
		LFENCE();                                               \
		return (double)(read_tsc() - start) * ns_per_tick;      \
	}
TIMED(time_nothing, (void)0)
TIMED(time_span, rawpmu_begin(p, &span); rawpmu_end(p, &span))
TIMED(time_pass, rawpmu_enter(r); rawpmu_mark(r); rawpmu_mark(r); rawpmu_leave(r, 0))

static double span_reading(void)
{
	return (double)rawpmu_ns(pmu, &span);
}

static double pass_reading(void)
{
	const struct record *record = &region->record;
	int64_t cost = recorder_of(region)->region->costs.of[PROBE_INLINE][INTERVAL_PASS][0];

	return (double)((int64_t)(record->tsc[1] - record->tsc[0]) - cost) * ns_per_tick;
}

static void measure(const char *name, void (*chill)(void), size_t runs, double (*run)(void),
		    double (*reading)(void))
{
	static double readings[FLUSHED_RUNS], costs[FLUSHED_RUNS];
	double timing = 0;

	for (size_t i = 0; i < runs; i++) {
		chill();
		costs[i] = run();
		readings[i] = reading();
		time_nothing();
		timing += time_nothing() / (double)runs;
	}
	printf("  %-42s %7.0f %7.0f %7.0f\n", name, quantile(readings, runs, 0.5),
	       quantile(readings, runs, 0.95), quantile(costs, runs, 0.5) - timing);
}

int main(void)
{
	pmu = open_time(RAWPMU_FENCE_LFENCE);
	region = open_region(pmu, "cold", "a,b,c", 0);
	ns_per_tick = 1e6 / (double)pmu->session->tsc_khz;
	printf("On this host, time backend, in ns; the TSC's step is %.1f ns:\n",
	       (double)pmu->session->tsc_step * ns_per_tick);
	printf("  %-42s %7s %7s %7s\n", "", "reads", "p95", "costs");
	measure("an empty span, warm", stay_warm, FLUSHED_RUNS, time_span, span_reading);
	measure("  its data flushed", flush_probes_data, FLUSHED_RUNS, time_span, span_reading);
	measure("  caches and predictor wiped", wipe_everything, WIPED_RUNS, time_span,
		span_reading);
	measure("an empty three-stage pass, warm", stay_warm, FLUSHED_RUNS, time_pass,
		pass_reading);
	measure("  its data flushed", flush_probes_data, FLUSHED_RUNS, time_pass, pass_reading);
	measure("  caches and predictor wiped", wipe_everything, WIPED_RUNS, time_pass,
		pass_reading);
	rawpmu_close(pmu);
	return 0;
}
