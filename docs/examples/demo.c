// SPDX-License-Identifier: MIT
/* Uses spans to measure an order book's hot path, and two ways to walk one matrix. */
#include "order_book.h"

#include <rawpmu.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CYCLES, INSTRUCTIONS, CACHE_MISSES, BRANCH_MISSES, EVENTS };
enum { ORDERS = 20000, SIDE = 1024, WALKS = 5 };

struct totals {
	double sums[EVENTS];
	long executions, counted, disturbed;
};

static struct book book;
static int matrix[SIDE][SIDE];
static volatile long sink;

/* A disturbed execution is included, since user-mode counts leave out the kernel's work. */
static void add(struct totals *totals, const struct rawpmu *pmu, const struct rawpmu_span *span)
{
	int64_t counts[EVENTS];

	totals->executions++;
	totals->disturbed += rawpmu_counts(pmu, span, counts, EVENTS) != 0;
	if (counts[CYCLES] == RAWPMU_NO_COUNT)
		return;
	totals->counted++;
	for (int i = 0; i < EVENTS; i++)
		totals->sums[i] += (double)counts[i];
}

static void print(const char *name, const struct totals *totals)
{
	const double *sums = totals->sums, n = (double)totals->counted;

	printf("%-14s %10ld %12.1f %12.1f %5.2f %12.2f %13.2f %8.1f%%\n", name, totals->executions,
	       sums[CYCLES] / n, sums[INSTRUCTIONS] / n, sums[INSTRUCTIONS] / sums[CYCLES],
	       sums[CACHE_MISSES] / n, sums[BRANCH_MISSES] / n,
	       100.0 * (double)totals->disturbed / (double)totals->executions);
}

static void measure_order_book(const struct rawpmu *pmu)
{
	struct totals totals = { 0 };
	uint64_t seed = 1;

	book_init(&book);
	for (uint32_t id = 0; id < ORDERS; id++) {
		uint64_t message = next_message(&seed);
		struct rawpmu_span span;
		struct order order;

		rawpmu_begin(pmu, &span);
		/* Without this, the compiler may decode the message before the span begins. */
		__asm__ volatile("" : "+r"(message));
		order = decode(message, id);
		book.sent += within_limits(&book, &order, match(&book, &order));
		rawpmu_end(pmu, &span);
		add(&totals, pmu, &span);
	}
	print("order book", &totals);
}

/* The cells are volatile, so that the compiler neither reorders nor vectorises the loops. */
static __attribute__((noinline)) long walk(const volatile int *cells, size_t outer, size_t inner)
{
	long sum = 0;

	for (size_t i = 0; i < SIDE; i++)
		for (size_t j = 0; j < SIDE; j++)
			sum += cells[i * outer + j * inner];
	return sum;
}

static void measure_walk(const struct rawpmu *pmu, const char *name, size_t outer, size_t inner)
{
	struct totals totals = { 0 };

	memset(matrix, 1, sizeof(matrix));
	for (int i = 0; i < WALKS; i++) {
		struct rawpmu_span span;

		rawpmu_begin(pmu, &span);
		sink = walk(&matrix[0][0], outer, inner);
		rawpmu_end(pmu, &span);
		add(&totals, pmu, &span);
	}
	print(name, &totals);
}

int main(int argc, char **argv)
{
	/* The last CPU is the likeliest to be free of the NMI watchdog. */
	long cpu = argc > 1 ? strtol(argv[1], NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN) - 1;
	struct rawpmu_opts opts = {
		.size = sizeof(opts), .backend = "module", .pin = 1, .cpu = (int)cpu
	};
	struct rawpmu_error error;
	struct rawpmu *pmu =
		rawpmu_open("cycles,instructions,cache-misses,branch-misses", &opts, &error);

	if (!pmu) {
		fprintf(stderr, "demo: %s\n", error.text);
		return 3;
	}
	printf("Backend: %s, CPU %ld, user mode. The figures are means for one execution.\n%s%s\n",
	       rawpmu_backend(pmu), cpu, *rawpmu_notes(pmu) ? "Note: " : "", rawpmu_notes(pmu));
	printf("%-14s %10s %12s %12s %5s %12s %13s %9s\n", "", "executions", "cycles",
	       "instructions", "IPC", "cache misses", "branch misses", "disturbed");
	measure_order_book(pmu);
	measure_walk(pmu, "row-major", SIDE, 1);
	measure_walk(pmu, "column-major", 1, SIDE);
	rawpmu_close(pmu);
	return 0;
}
