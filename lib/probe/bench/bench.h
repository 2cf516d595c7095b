/* SPDX-License-Identifier: MIT */
/* The cost of one copy of some code: a run of 2N copies less a run of N, over N. */
#ifndef PROBE_BENCH_BENCH_H
#define PROBE_BENCH_BENCH_H

#include "probe/bench/window.h"
#include "common/metrics/select.h"
#include "common/support/buffer.h"

enum { BENCH_MAX_CODES = 2, BENCH_DEFAULT_RUNS = 101 };

/* Events that fit the counters together. */
struct bench_round {
	struct event_list events;
	size_t quantities[RAWPMU_MAX_COUNTERS]; /* each event's index in bench.quantities */
};

struct bench;

struct bench_request {
	const struct rawpmu_code *codes; /* their runs are interleaved */
	size_t code_count;
	size_t runs; /* the undisturbed runs to take in each round */
	const char *events;
	struct rawpmu_opts opts;
	void (*before)(void *data); /* called before each measured span; may be NULL */
	/* If not NULL, it takes each round's runs in its own way, and .codes is not used. */
	int (*measure)(const struct bench_request *request, struct bench *bench,
		       const struct bench_round *round, struct window *window,
		       struct rawpmu_error *error);
	/* If not NULL, it frees what the caller holds when an exception ends the benchmark. */
	void (*release)(const struct bench_request *request);
};

/* The results for nanoseconds, or for one event. */
struct bench_quantity {
	double *per_copy[BENCH_MAX_CODES]; /* for each undisturbed run */
	double least[BENCH_MAX_CODES][2]; /* the smallest totals of N copies and of 2N */
	uint32_t runs, discarded;
	bool moved; /* some run counted more than 0 */
};

struct bench {
	struct catalog catalog;
	struct event_list events;
	struct metric_list metrics;
	struct bench_quantity *quantities; /* nanoseconds, and then the events */
	const char *backend;
	unsigned int rounds, flags_known;
	uint64_t tsc_khz, runs, discarded;
	struct buffer notes;
};

/* Measures in as many rounds as the events need. Call bench_free() even if it fails. */
int bench_run(const struct bench_request *request, struct bench *bench, struct rawpmu_error *error);
/* Summarises one quantity of codes[@code]. The figures are NaN if it was not counted. */
struct rawpmu_cost bench_cost(const struct bench *bench, const struct rawpmu_code *codes,
			      size_t code, size_t quantity);
void bench_free(struct bench *bench);
/* Sorts in ascending order. */
void sort_doubles(double *values, size_t count);

#endif
