/* SPDX-License-Identifier: MIT */
/* Counts what some code costs with a counter, the meter, and prints the costs as a table. */
#ifndef TESTS_BENCH_METER_H
#define TESTS_BENCH_METER_H

#include "tests/support/trace.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))

enum { RUNS = 200, MAX_ROWS = 32 };
enum unit { INSTRUCTIONS, CYCLES, UNITS };

typedef volatile struct perf_event_mmap_page page_t;

static struct row {
	const char *name;
	long cost[UNITS];
	unsigned int rdpmcs, fences, system_calls;
} rows[MAX_ROWS];

static enum unit unit;
static size_t row_count;
static bool with_kernel = true;

INLINE uint64_t rdpmc(uint32_t index)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return (uint64_t)high << 32 | low;
}

#define LEAST(meter, ...)                                                      \
	({                                                                     \
		uint64_t least_ = UINT64_MAX;                                  \
		for (int run_ = 0; run_ < RUNS; run_++) {                      \
			uint64_t cost_ = (meter);                              \
			__asm__ volatile("lfence" : "+r"(cost_) : : "memory"); \
			__VA_ARGS__;                                           \
			__asm__ volatile("lfence" ::: "memory");               \
			cost_ = (uint32_t)((meter) - cost_);                   \
			least_ = cost_ < least_ ? cost_ : least_;              \
		}                                                              \
		(long)least_;                                                  \
	})

#define MEASURE(title, meter, ...)                                                    \
	do {                                                                          \
		struct row *row_ = &rows[row_count++];                                \
		row_->name = title;                                                   \
		row_->cost[unit] = LEAST(meter, __VA_ARGS__) - LEAST(meter, (void)0); \
		TRACE(__VA_ARGS__);                                                   \
		row_->rdpmcs = trace_count('P');                                      \
		row_->fences = trace_count('F') + trace_count('S');                   \
		row_->system_calls = trace_count('Y');                                \
	} while (0)

static page_t *open_event(int config, int group, bool kernel, int *fd)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = config,
					.exclude_kernel = !kernel,
					.read_format = PERF_FORMAT_GROUP };
	page_t *page;

	*fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, group, 0);
	page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, *fd, 0);
	return page == MAP_FAILED ? NULL : page;
}

static void close_event(page_t *page, int fd)
{
	munmap((void *)page, 4096);
	close(fd);
}

/* It counts kernel mode too, if perf allows that. */
static page_t *open_meter(int *fd)
{
	int config = unit == CYCLES ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS;
	page_t *meter = open_event(config, -1, with_kernel, fd);

	if (!meter) {
		with_kernel = false;
		meter = open_event(config, -1, false, fd);
	}
	if (!meter || !meter->index)
		errx(3, "perf cannot count here, or rdpmc is off");
	return meter;
}

static void print_rows(bool emulated)
{
	printf("One begin and end pair with four events, in %s, on %s PMU\n\n",
	       with_kernel ? "user and kernel mode" : "user mode only",
	       emulated ? "an emulated" : "this host's");
	printf("%-46s %12s %7s %6s %6s %8s\n", "", "instructions", "cycles", "rdpmc", "fences",
	       "syscalls");
	for (const struct row *row = rows; row < rows + row_count; row++) {
		printf("%-46s %12ld ", row->name, row->cost[INSTRUCTIONS]);
		if (emulated)
			printf("%7s", "-");
		else
			printf("%7ld", row->cost[CYCLES]);
		printf(" %6u %6u %8u\n", row->rdpmcs, row->fences, row->system_calls);
	}
}

#endif
