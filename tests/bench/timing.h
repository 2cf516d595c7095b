/* SPDX-License-Identifier: MIT */
/* What the benchmarks that time this host share. */
#ifndef TESTS_BENCH_TIMING_H
#define TESTS_BENCH_TIMING_H

#include <err.h>
#include <rawpmu.h>
#include <stdlib.h>
#include <time.h>

static inline double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Sorts the values. The @share is 0.5 for the median. */
static inline double quantile(double *values, size_t count, double share)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[(size_t)(share * (double)count)];
}

static inline uint64_t read_tsc(void)
{
	uint32_t low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

#define LFENCE() __asm__ volatile("lfence" ::: "memory")

static inline struct rawpmu *open_time(enum rawpmu_fence fence)
{
	struct rawpmu_opts opts = {
		.size = sizeof(opts), .backend = "time", .pin = 1, .cpu = -1, .fence = fence
	};
	struct rawpmu_error error;
	struct rawpmu *pmu = rawpmu_open("", &opts, &error);

	if (!pmu)
		errx(3, "%s", error.text);
	return pmu;
}

static inline struct rawpmu_region *open_region(struct rawpmu *pmu, const char *name,
						const char *stages, size_t ring_bytes)
{
	struct rawpmu_region_opts opts = { .size = sizeof(opts), .ring_bytes = ring_bytes };
	struct rawpmu_error error;
	struct rawpmu_region *region = rawpmu_region_with(pmu, name, stages, &opts, &error);

	if (!region)
		errx(3, "%s", error.text);
	return region;
}

#endif
