/* SPDX-License-Identifier: MIT */
/*
 * A session chooses events, has a backend count them, and describes the running counters to the
 * probes in its handle. No probe reads struct session itself.
 */
#ifndef PROBE_SESSION_SESSION_H
#define PROBE_SESSION_SESSION_H

#include "probe/backends/backend.h"
#include "probe/session/handle.h"
#include "probe/session/notes.h"
#include "common/events/catalog.h"

#include <pthread.h>
#include <signal.h>

/* What an empty span counts. */
struct overhead {
	int64_t ticks, counts[RAWPMU_MAX_COUNTERS];
};

enum { NS_PER_TICK_BITS = 40 };

struct session {
	struct rawpmu *handle;
	const struct backend *backend;
	struct counters counters;
	uint64_t too_long; /* in a span of more ticks than this, a counter may have wrapped */
	uint64_t changed_at; /* the TSC when the events last changed */
	struct overhead overhead[PROBE_KINDS];
	uint64_t tsc_khz, tsc_step; /* the TSC's rate, and the ticks by which it advances at once */
	uint64_t ns_per_tick; /* in units of 2^-NS_PER_TICK_BITS */

	struct rawpmu_opts opts; /* its strings are the caller's, and are NULL once it is open */
	enum rawpmu_fence fence; /* the one in use, which may be stronger than .opts asked for */
	struct event_list events;
	struct catalog catalog;
	pthread_mutex_t catalog_lock; /* any thread may call rawpmu_metric() */
	struct notes notes;
	char *named_events, *named_metrics; /* the program's own, which a change of events keeps */
	char *more_events; /* the latest from RAWPMU_EVENTS or `rawpmu ctl`, for after a survey */
	struct survey survey;

	/* Only threads.c reads and writes these. */
	struct session *next;
	enum { SESSION_UNFOLLOWED, SESSION_RUNNING, SESSION_ENDING, SESSION_ENDED } life;

	/* Only the recorder reads and writes these. */
	struct region *regions;
	/* Set if its regions are hooked functions. It makes an empty pass, to calibrate them. */
	void (*call_nothing)(struct rawpmu_region *handle);
	bool change_waits; /* a change of events is waiting for the open passes to end */
	unsigned int changes_put_off; /* because a signal handler seemed to be running */
	sigset_t blocked; /* the signals that the thread had blocked when it last made a region */
};

/* NULL for a handle that is NULL, closed, or inherited across a fork. */
static inline struct session *session_of(const struct rawpmu *pmu)
{
	return pmu ? pmu->session : NULL;
}

/* Whether the disturbance word is made of perf's locks, which show only that something changed. */
static inline bool word_is_perfs(const struct session *session)
{
	return session->backend != &module_backend;
}

/* As rawpmu_open(). If @parsed is not NULL, it counts those events and no others. */
struct rawpmu *session_open(const char *events, const struct event_list *parsed,
			    const struct rawpmu_opts *opts, struct rawpmu_error *error);
/*
 * Counts what the session would have counted if RAWPMU_EVENTS had been @events, or takes the
 * survey's turn that @events asks for. On failure it goes back to the old events, or to the time
 * backend if even those cannot be started.
 */
int session_change_events(struct session *session, const char *events, struct rawpmu_error *error);
/* Adds a line to rawpmu_notes(). The line is lost if memory has run out. */
void session_add_note(struct session *session, const char *format, ...) PRINTF(2);
/* Stops the counters and frees the session, which must have no regions. */
void session_close(struct session *session);
/*
 * Turns the probes off and releases the counters. The spans that were measured can still be read.
 */
void session_end(struct session *session);
/* Frees an ended session, though the program may still close its handle. */
void session_abandon(struct session *session);

#endif
