/* SPDX-License-Identifier: MIT */
/*
 * rawpmu: hardware counters for one execution of a hot path. See docs/api.md.
 *
 * A session belongs to the thread that opened it. Every function accepts a NULL session, and one
 * that a forked child has inherited: probes then do nothing, and counts are RAWPMU_NO_COUNT.
 */
#ifndef RAWPMU_H
#define RAWPMU_H

#include <stddef.h>
#include <stdint.h>

#define RAWPMU_VERSION "0.1.0"
#define RAWPMU_MAX_COUNTERS 24
#define RAWPMU_MAX_STAGES 32
#define RAWPMU_NO_COUNT INT64_MIN

/* What happened during a span. */
#define RAWPMU_INTERRUPTED 0x01U
#define RAWPMU_FAULTED 0x02U
#define RAWPMU_PREEMPTED 0x04U
#define RAWPMU_MIGRATED 0x08U /* not all of it ran on the session's CPU */
#define RAWPMU_TOO_LONG 0x10U /* a counter may have gone all the way round */
#define RAWPMU_INVALID 0x20U /* the counters were not the session's */

enum rawpmu_fence {
	RAWPMU_FENCE_LFENCE, /* earlier instructions finish first, though their stores may not */
	RAWPMU_FENCE_NONE,
	RAWPMU_FENCE_SERIALIZE /* cpuid, which also waits for stores */
};

/* On a hybrid CPU, also use counters that other cores lack. A probe that runs there crashes. */
#define RAWPMU_OPT_ALL_COUNTERS 0x1U

/* Zero is the default for every member but the first. */
struct rawpmu_opts {
	size_t size; /* sizeof(struct rawpmu_opts) */
	const char *backend; /* "module", "perf" or "time"; it then never falls back */
	const char *metrics; /* a list: their inputs are added after the events */
	int pin; /* not 0: pin the calling thread to .cpu, and leave it so */
	int cpu; /* -1: wherever it is now */
	enum rawpmu_fence fence;
	unsigned int flags; /* RAWPMU_OPT_* */
};

#define RAWPMU_REGION_TSC_MARKS 0x1U /* marks read the TSC and no counter */
#define RAWPMU_REGION_OFF 0x2U /* record nothing until `rawpmu ctl` says so */

struct rawpmu_region_opts {
	size_t size; /* sizeof(struct rawpmu_region_opts) */
	unsigned int flags; /* RAWPMU_REGION_* */
	unsigned int one_in; /* record one pass in this many, at jittered intervals */
	size_t ring_bytes; /* 16 MiB by default */
	uint64_t threshold_ns; /* a pass that takes longer fires the USDT probe rawpmu:slow_pass */
};

struct rawpmu_error {
	int code; /* an errno value */
	char text[1020]; /* the cause, and the fix */
};

struct rawpmu;
struct rawpmu_region;

/* One execution. Its members are private. */
struct rawpmu_span {
	const struct rawpmu *session;
	uint64_t word[2], tsc[2], count[RAWPMU_MAX_COUNTERS][2];
	uint64_t reserved[3];
};

/* Code to benchmark, which RAWPMU_CODE() defines. The second function has twice the copies. */
struct rawpmu_code {
	void (*once)(void *data), (*twice)(void *data);
	uint64_t copies; /* in the first */
	void *data;
};

/* Of one copy. The figures are NaN if the backend has no counters. */
struct rawpmu_cost {
	char name[192];
	double min, median, spread; /* the spread is the interquartile range */
	uint32_t runs, discarded;
};

#include "rawpmu/code.h"

#ifdef RAWPMU_DISABLE
#include "rawpmu/disabled.h"
#else

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Returns NULL on failure. Any argument may be NULL. */
struct rawpmu *rawpmu_open(const char *events, const struct rawpmu_opts *opts,
			   struct rawpmu_error *error);
void rawpmu_close(struct rawpmu *pmu);

const char *rawpmu_version(void);
const char *rawpmu_backend(const struct rawpmu *pmu);
/* What a report should say, a line each: why a better backend was passed over, for one. */
const char *rawpmu_notes(const struct rawpmu *pmu);
/* The flags that the backend can see. The others are unknown, not absent. */
unsigned int rawpmu_flags_known(const struct rawpmu *pmu);
unsigned int rawpmu_event_count(const struct rawpmu *pmu);
const char *rawpmu_event_name(const struct rawpmu *pmu, unsigned int event);

/* The probes are inline, and are also symbols for callers that cannot inline. */
void rawpmu_begin(const struct rawpmu *pmu, struct rawpmu_span *span);
void rawpmu_end(const struct rawpmu *pmu, struct rawpmu_span *span);
/* One counter as it stands, with no fence and no check. Subtract with rawpmu_delta(). */
uint64_t rawpmu_read(const struct rawpmu *pmu, unsigned int event);
int64_t rawpmu_delta(const struct rawpmu *pmu, unsigned int event, uint64_t before, uint64_t after);

unsigned int rawpmu_flags(const struct rawpmu *pmu, const struct rawpmu_span *span);
/* These have the probe's own cost taken off, so they can be negative. */
int64_t rawpmu_count(const struct rawpmu *pmu, const struct rawpmu_span *span, unsigned int event);
int64_t rawpmu_ticks(const struct rawpmu *pmu, const struct rawpmu_span *span);
int64_t rawpmu_ns(const struct rawpmu *pmu, const struct rawpmu_span *span);
/* Stores rawpmu_count() of the first @size events, and returns rawpmu_flags(). */
unsigned int rawpmu_counts(const struct rawpmu *pmu, const struct rawpmu_span *span,
			   int64_t *counts, unsigned int size);
/* These include it. */
int64_t rawpmu_raw_count(const struct rawpmu *pmu, const struct rawpmu_span *span,
			 unsigned int event);
int64_t rawpmu_raw_ticks(const struct rawpmu *pmu, const struct rawpmu_span *span);

/*
 * Evaluates a metric, or a formula in perf's syntax, over one count for each of the session's
 * events. A share is a fraction of 1. Returns NaN, and the reason, if there is no value.
 */
double rawpmu_metric(const struct rawpmu *pmu, const char *metric, const int64_t *counts,
		     struct rawpmu_error *error);

/*
 * A region records every pass for the rawpmu command, and lasts until its session is closed.
 * @stages is a list of names, or NULL. A pass has one mark fewer than it has stages.
 */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* g++ objects to a function with a structure's name */
struct rawpmu_region *rawpmu_region(struct rawpmu *pmu, const char *name, const char *stages);
#pragma GCC diagnostic pop
struct rawpmu_region *rawpmu_region_with(struct rawpmu *pmu, const char *name, const char *stages,
					 const struct rawpmu_region_opts *opts,
					 struct rawpmu_error *error);
void rawpmu_enter(struct rawpmu_region *region);
void rawpmu_mark(struct rawpmu_region *region);
void rawpmu_leave(struct rawpmu_region *region, uint64_t tag);
void rawpmu_cancel(struct rawpmu_region *region);

/*
 * Stores the cost of one copy in nanoseconds and then in each event, of which there may be more
 * than there are counters. Returns how many costs there are, or -1. The thread must have no session
 * open.
 */
int rawpmu_bench(const struct rawpmu_code *code, const char *events, const struct rawpmu_opts *opts,
		 struct rawpmu_cost *costs, unsigned int size, struct rawpmu_error *error);

/* For the inline probes alone. */
int rawpmu_sync_(struct rawpmu_region *region) __attribute__((__cold__, __nothrow__));
void rawpmu_publish_(struct rawpmu_region *region, uint64_t tag) __attribute__((__nothrow__));

#pragma GCC visibility pop
#include "rawpmu/span.h"
#include "rawpmu/region.h"
#ifdef __cplusplus
}
#endif

#endif

#ifdef __cplusplus
#include "rawpmu/guard.h"
#endif
#endif
