/* SPDX-License-Identifier: MIT */
/* The cost of one copy of some code: a run of 2N copies less a run of N, over N. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "common/metrics/metric.h"

enum { BENCH_MAX_CODES = 2, BENCH_DEFAULT_RUNS = 101 };

struct bench_request {
	const struct rawpmu_code *codes; /* their runs are interleaved */
	size_t code_count, runs;
	const char *events;
	struct rawpmu_opts opts;
	void (*before)(void *data); /* each call, and outside its span; may be NULL */
};

/* Nanoseconds, or one event. */
struct bench_quantity {
	double *per_copy[BENCH_MAX_CODES]; /* for each clean run */
	double least[BENCH_MAX_CODES][2]; /* of N copies and of 2N */
	uint32_t runs, discarded;
};

struct bench {
	struct catalog catalog;
	struct event_list events;
	struct metric_list metrics;
	struct bench_quantity *quantities; /* nanoseconds, and then the events */
	const char *backend;
	unsigned int passes, flags_known;
	uint64_t tsc_khz, runs, discarded;
	char notes[4096];
};

/* Free the result either way. */
int bench_run(const struct bench_request *request, struct bench *bench, struct rawpmu_error *error);
struct rawpmu_cost bench_cost(const struct bench *bench, const struct rawpmu_code *codes,
			      size_t code, size_t quantity);
void bench_free(struct bench *bench);
void sort_doubles(double *values, size_t count);

#endif
