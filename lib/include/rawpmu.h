/* SPDX-License-Identifier: MIT */
/*
 * rawpmu: hardware counters for one execution of a hot path. See docs/api.md.
 *
 * A session is a set of running counters. A span measures one execution with them and leaves the
 * result with the caller. A region records each of its executions, called passes, for the rawpmu
 * command. The probes are the calls that go around the measured code.
 *
 * A session belongs to the thread that opened it. If that thread ends, the session stops counting
 * and keeps its results until it is closed. Every function accepts a NULL session or region,
 * and treats one that a forked child has inherited as NULL: probes then do nothing, and counts are
 * RAWPMU_NO_COUNT. Names that end in _ are private.
 */
#ifndef RAWPMU_H
#define RAWPMU_H

#include <stddef.h>
#include <stdint.h>

/* The version of this header. rawpmu_version() gives the library's. */
#define RAWPMU_VERSION "0.2.0"
/* The most events that a session can have. */
#define RAWPMU_MAX_COUNTERS 24
/* The most stages that a region can have. */
#define RAWPMU_MAX_STAGES 32
/* The most values that a region's passes can carry. */
#define RAWPMU_MAX_VALUES 4
/* Stands for a count, a time or a value that is not known. */
#define RAWPMU_NO_COUNT INT64_MIN

/* Flags that say what disturbed a span or a pass. With any of the last three it has no counts. */
#define RAWPMU_INTERRUPTED 0x01U /* an interrupt or an NMI came */
#define RAWPMU_FAULTED 0x02U /* it took a page fault */
#define RAWPMU_PREEMPTED 0x04U /* its thread was switched out; on perf it has no counts either */
#define RAWPMU_MIGRATED 0x08U /* not all of it ran on the session's CPU */
#define RAWPMU_TOO_LONG 0x10U /* a counter may have gone all the way round */
#define RAWPMU_INVALID 0x20U /* the counters were not the session's, or the probes were misused */

/* How the probes keep the measured code from overlapping their reads. */
enum rawpmu_fence {
	RAWPMU_FENCE_LFENCE, /* earlier instructions finish first, though their stores may not */
	RAWPMU_FENCE_NONE, /* cheapest, but the CPU may move work across a probe */
	RAWPMU_FENCE_SERIALIZE /* cpuid, which also waits for stores */
};

/* On a hybrid CPU, also use counters that other cores lack. A probe that runs there crashes. */
#define RAWPMU_OPT_ALL_COUNTERS 0x1U

/* Options for a session. Zero is the default for every member but the first. */
struct rawpmu_opts {
	size_t size; /* sizeof(struct rawpmu_opts) */
	const char *backend; /* "module", "perf" or "time"; by default the first that works */
	const char *metrics; /* a list of metrics, whose inputs are added after the events */
	int pin; /* if not 0, pin the calling thread to .cpu, and leave it pinned */
	int cpu; /* the CPU for .pin, or -1 for the one that the thread is on */
	enum rawpmu_fence fence; /* lfence by default */
	unsigned int flags; /* RAWPMU_OPT_* */
};

#define RAWPMU_REGION_TSC_MARKS 0x1U /* marks read the TSC and no counter */
#define RAWPMU_REGION_OFF 0x2U /* record nothing until `rawpmu ctl` says so */
#define RAWPMU_REGION_SAMPLE_BY_TAG 0x4U /* .one_in keeps the same tags in every region */

/* Options for a region. Zero is the default for every member but the first. */
struct rawpmu_region_opts {
	size_t size; /* sizeof(struct rawpmu_region_opts) */
	unsigned int flags; /* RAWPMU_REGION_* */
	unsigned int one_in; /* record one pass in this many, at jittered intervals */
	size_t ring_bytes; /* room for the latest passes: 64 KiB to 4 GiB, and 16 MiB by default */
	uint64_t threshold_ns; /* a pass that takes longer fires the USDT probe rawpmu:slow_pass */
	const char *values; /* names for rawpmu_set(), such as "type,quantity" */
	unsigned int counters_per_pass; /* read the first event and random others, so many in all */
	/* Programs leave the padding here unset, so a new member must be aligned to 8 bytes. */
};

/* Why a call failed. A function that takes one also accepts NULL. */
struct rawpmu_error {
	int code; /* a positive errno value */
	char text[1020]; /* the cause and the fix, in English; it ends in "..." if it was cut */
};

/* A session, from rawpmu_open(). */
struct rawpmu;
/* A region, from rawpmu_region(). */
struct rawpmu_region;
/* Another name for it. In C++, the function rawpmu_region() hides the structure's own. */
typedef struct rawpmu_region rawpmu_region_t;

/* The readings of one execution. It needs no initialising, and its members are private. */
struct rawpmu_span {
	const struct rawpmu *session; /* points into the one that it was begun with */
	uint64_t word[2], tsc[2], count[RAWPMU_MAX_COUNTERS][2]; /* at its begin and at its end */
	uint64_t reserved[3]; /* for later releases */
};

/* Code for rawpmu_bench(), which RAWPMU_CODE() defines. */
struct rawpmu_code {
	void (*once)(void *data); /* runs .copies copies of the code */
	void (*twice)(void *data); /* runs twice as many, and is otherwise the same */
	uint64_t copies; /* at least 1 */
	void *data; /* the argument of both functions */
};

/* What one copy of some code costs. The figures are NaN for an event that was not counted. */
struct rawpmu_cost {
	char name[192]; /* "ns", or the event's name */
	double min; /* from the lowest run of each length, and at most the median */
	double median; /* over the runs */
	double spread; /* the interquartile range */
	uint32_t runs; /* the undisturbed runs, from which the figures come */
	uint32_t discarded; /* the disturbed runs */
};

struct rawpmu_case_;
struct rawpmu_outcome_;

#include "rawpmu/code.h"

/* Define RAWPMU_DISABLE to compile every call away. The library need not be linked then. */
#ifdef RAWPMU_DISABLE
#include "rawpmu/disabled.h"
#else

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Sessions */

/*
 * Starts counting for the calling thread, and calibrates the probes. @events is a list such as
 * "cycles,instructions". If it is NULL, RAWPMU_EVENTS chooses, and failing that the preset
 * "@default". @opts may be NULL for the defaults.
 *
 * Returns the session, and clears @error. On failure returns NULL, sets errno and @error, and
 * leaves the thread's affinity as it was.
 */
struct rawpmu *rawpmu_open(const char *events, const struct rawpmu_opts *opts,
			   struct rawpmu_error *error);

/* Stops the counters, and frees the session and its regions. Does nothing if @pmu is NULL. */
void rawpmu_close(struct rawpmu *pmu);

/* Returns the library's version, which may be newer than RAWPMU_VERSION. */
const char *rawpmu_version(void);

/* Returns "module", "perf" or "time", or "none" if @pmu is NULL. */
const char *rawpmu_backend(const struct rawpmu *pmu);

/*
 * Returns what a reader of the results should be told, such as why a better backend was passed
 * over. Each note is a line. The text is "" if there are none or @pmu is NULL, and is valid until
 * the session is closed. Call again to be sure of seeing later notes.
 */
const char *rawpmu_notes(const struct rawpmu *pmu);

/*
 * Returns the flags that the backend can detect, or 0 if @pmu is NULL. Any other disturbance may
 * have happened without being flagged.
 */
unsigned int rawpmu_flags_known(const struct rawpmu *pmu);

/* Returns the number of events, or 0 if @pmu is NULL. They are numbered from 0, as listed. */
unsigned int rawpmu_event_count(const struct rawpmu *pmu);

/*
 * Returns the name of an event, or "" if there is no such event or @pmu is NULL. It is valid until
 * the session is closed or `rawpmu ctl` changes its events.
 */
const char *rawpmu_event_name(const struct rawpmu *pmu, unsigned int event);

/*
 * Spans
 *
 * The probes are inline, and are also symbols for callers that cannot inline. Define
 * RAWPMU_OUT_OF_LINE to call those. Spans may nest and overlap. Any thread may read the results of
 * a span that has ended.
 */

/*
 * Starts @span, which must not be NULL. If @pmu is NULL or another thread's, nothing is read and
 * the span is RAWPMU_INVALID.
 */
void rawpmu_begin(const struct rawpmu *pmu, struct rawpmu_span *span);

/* Ends @span, which the same thread must have begun with @pmu, even if that was NULL. */
void rawpmu_end(const struct rawpmu *pmu, struct rawpmu_span *span);

/*
 * Returns the span's flags, which are 0 if none of rawpmu_flags_known() happened. Returns
 * RAWPMU_INVALID if @pmu or @span is NULL, or if the span was begun with another session or before
 * a change of events.
 */
unsigned int rawpmu_flags(const struct rawpmu *pmu, const struct rawpmu_span *span);

/*
 * Returns the span's count of @event, less the probes' own, so it can be negative. Returns
 * RAWPMU_NO_COUNT if @pmu or @span is NULL, if the backend does not count that event, or if the
 * span's flags leave it no counts.
 */
int64_t rawpmu_count(const struct rawpmu *pmu, const struct rawpmu_span *span, unsigned int event);

/*
 * Stores rawpmu_count() of events 0 to @size - 1 in @counts, and returns rawpmu_flags(). It is
 * faster than asking for each. @counts may be NULL only if @size is 0.
 */
unsigned int rawpmu_counts(const struct rawpmu *pmu, const struct rawpmu_span *span,
			   int64_t *counts, unsigned int size);

/*
 * Returns the span's length in TSC ticks, less the probes' own, so it can be negative. A disturbed
 * span still has a length. Returns RAWPMU_NO_COUNT if @pmu or @span is NULL, or if the span was
 * begun with another session or before a change of events.
 */
int64_t rawpmu_ticks(const struct rawpmu *pmu, const struct rawpmu_span *span);

/* As rawpmu_ticks(), in nanoseconds. */
int64_t rawpmu_ns(const struct rawpmu *pmu, const struct rawpmu_span *span);

/* As rawpmu_count(), with the probes' own count left in. */
int64_t rawpmu_raw_count(const struct rawpmu *pmu, const struct rawpmu_span *span,
			 unsigned int event);

/* As rawpmu_ticks(), with the probes' own time left in. */
int64_t rawpmu_raw_ticks(const struct rawpmu *pmu, const struct rawpmu_span *span);

/*
 * Evaluates @metric, a name such as "ipc" or a formula in perf's syntax, over @counts, which has
 * an element for each of the session's events. It may allocate memory and read files.
 *
 * Returns the value, in which a share is a fraction of 1. Returns NaN and sets @error if there is
 * none: if @pmu, @metric or @counts is NULL, or an input is missing or RAWPMU_NO_COUNT, for
 * example.
 */
double rawpmu_metric(const struct rawpmu *pmu, const char *metric, const int64_t *counts,
		     struct rawpmu_error *error);

/* Bare reads */

/*
 * Returns the counter of @event as it stands: one rdpmc, with no fence and no check for
 * disturbance. Returns (uint64_t)RAWPMU_NO_COUNT if @pmu is NULL or the event is on no counter.
 */
uint64_t rawpmu_read(const struct rawpmu *pmu, unsigned int event);

/*
 * Returns the difference between two results of rawpmu_read(), allowing for the counter's width.
 * Returns RAWPMU_NO_COUNT if @pmu is NULL, the event is on no counter, or either read failed.
 */
int64_t rawpmu_delta(const struct rawpmu *pmu, unsigned int event, uint64_t before, uint64_t after);

/*
 * Regions
 *
 * A pass is rawpmu_enter(), a rawpmu_mark() between each stage and the next, and rawpmu_leave().
 * These probes are inline too, and do nothing if @region is NULL. A pass that a thread other than
 * the session's makes is counted as dropped. A signal handler may make passes.
 */

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* g++ objects to a function with a structure's name */
/* As rawpmu_region_with(), with the default options and no @error. */
struct rawpmu_region *rawpmu_region(struct rawpmu *pmu, const char *name, const char *stages);
#pragma GCC diagnostic pop

/*
 * Makes a region and its ring in shared memory, and calibrates its probes. @stages is a list of
 * names such as "parse,match,send", or NULL for none. Names have at most 127 bytes. @opts may be
 * NULL for the defaults. Asking again for the same name and stages gives the same region, unless
 * @opts names other values.
 *
 * Returns the region, which lasts until its session is closed, and clears @error. On failure, or if
 * @pmu is NULL, returns NULL and sets errno and @error. The reason also goes into rawpmu_notes().
 */
struct rawpmu_region *rawpmu_region_with(struct rawpmu *pmu, const char *name, const char *stages,
					 const struct rawpmu_region_opts *opts,
					 struct rawpmu_error *error);

/*
 * Starts a pass. One that the region has open is counted as abandoned. Changes from `rawpmu ctl`
 * take effect between passes. A change of events is the one time that a probe makes system calls.
 */
void rawpmu_enter(struct rawpmu_region *region);

/*
 * Ends a stage and starts the next. Does nothing if no pass is open. A pass with too few marks or
 * too many is recorded as RAWPMU_INVALID.
 */
void rawpmu_mark(struct rawpmu_region *region);

/*
 * Ends the pass and records it with @tag, which is any number of the caller's, such as an order's
 * ID. It never waits: a full ring loses its oldest pass. If no pass is open, and none has just been
 * cancelled, the leave is counted as unmatched.
 */
void rawpmu_leave(struct rawpmu_region *region, uint64_t tag);

/*
 * Gives the open pass the value that is number @index, from 0, in the region's opts.values. One
 * that a pass does not set is unknown. Does nothing if the region has no such value.
 */
void rawpmu_set(struct rawpmu_region *region, unsigned int index, int64_t value);

/*
 * Gives the open pass the time at which its message arrived or was due, in nanoseconds on
 * CLOCK_REALTIME. A flow then counts the wait before the pass. Any region can take one.
 */
void rawpmu_arrived(struct rawpmu_region *region, int64_t unix_ns);

/* Ends the open pass, if there is one, without recording it. */
void rawpmu_cancel(struct rawpmu_region *region);

/* Benchmarks */

/*
 * Measures one copy of @code. @events may list more events than there are counters, and NULL means
 * "@default", or cycles if @opts has metrics. @opts may be NULL. The thread must have no session.
 *
 * Stores up to @size costs: nanoseconds first, and then each event. Returns how many there are,
 * which may be more than @size. On failure, or if @code is NULL, returns -1 and sets @error.
 */
int rawpmu_bench(const struct rawpmu_code *code, const char *events, const struct rawpmu_opts *opts,
		 struct rawpmu_cost *costs, unsigned int size, struct rawpmu_error *error);

/* Private to the inline probes, which pass NULL only for a guard */

#define RAWPMU_USUAL_ __attribute__((__nothrow__))
#define RAWPMU_UNUSUAL_ __attribute__((__cold__, __nothrow__))

/* Readies the region for a pass. Returns 0 if this thread is not to measure one now. */
int rawpmu_ready_(struct rawpmu_region *region) RAWPMU_UNUSUAL_;
/* Copies the pass that has just ended to the ring. */
void rawpmu_record_(struct rawpmu_region *region, uint64_t tag) RAWPMU_USUAL_;
/* Accounts for a leave that found no measured pass open. */
void rawpmu_leave_closed_(struct rawpmu_region *region, uint64_t tag) RAWPMU_UNUSUAL_;

/* Returns a ticket for the pass that a guard is about to enter. */
uint64_t rawpmu_guard_ticket_(struct rawpmu_region *region) RAWPMU_USUAL_;
/* As rawpmu_record_(), rawpmu_leave() and rawpmu_cancel(), if the open pass has that ticket. */
void rawpmu_guard_record_(struct rawpmu_region *region, uint64_t tag,
			  uint64_t ticket) RAWPMU_USUAL_;
void rawpmu_guard_leave_(struct rawpmu_region *region, uint64_t tag, uint64_t ticket) RAWPMU_USUAL_;
void rawpmu_guard_cancel_(struct rawpmu_region *region, uint64_t ticket) RAWPMU_USUAL_;

/* RAWPMU_CODE() calls these around its copies. Outside rawpmu_bench() they do nothing. */
void rawpmu_code_begin_(void) RAWPMU_USUAL_;
void rawpmu_code_end_(void) RAWPMU_USUAL_;
/* Follows a set-up. It wipes the caches in a cold run, and makes the next window a rehearsal. */
void rawpmu_code_prepare_(void) RAWPMU_USUAL_;
/* Ends the benchmark as an exception leaves @function. NULL stands for whichever is measured. */
void rawpmu_code_abandon_(void (*function)(void *data)) RAWPMU_UNUSUAL_;
/* Measures a case of <rawpmu/bench.h>. Returns 0, or -1 and sets @error, which is not NULL. */
int rawpmu_case_run_(const struct rawpmu_case_ *given, struct rawpmu_outcome_ *outcome,
		     struct rawpmu_error *error);

/* The probes of rawpmu 0.1.0 call these in place of rawpmu_ready_() and rawpmu_record_(). */
int rawpmu_sync_(struct rawpmu_region *region) RAWPMU_UNUSUAL_;
void rawpmu_publish_(struct rawpmu_region *region, uint64_t tag) RAWPMU_USUAL_;

#pragma GCC visibility pop
#ifdef RAWPMU_OUT_OF_LINE
#include "rawpmu/calls.h"
#else
#include "rawpmu/span.h"
#include "rawpmu/region.h"
#include "rawpmu/attach.h"
#endif
#ifdef __cplusplus
}
#endif

#endif

#ifdef __cplusplus
#include "rawpmu/guard.h"
#endif
#endif
