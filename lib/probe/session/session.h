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

/* What an empty span counts. */
struct overhead {
	int64_t ticks, counts[RAWPMU_MAX_COUNTERS];
};

struct session {
	struct rawpmu *handle;
	const struct backend *backend;
	struct counters counters;
	uint64_t too_long; /* in a span of more ticks than this, a counter may have wrapped */
	uint64_t changed_at; /* the TSC when the events last changed */
	struct overhead overhead[PROBE_KINDS];
	uint64_t tsc_khz;

	struct rawpmu_opts opts; /* its strings are the caller's, and are NULL once it is open */
	enum rawpmu_fence fence; /* the one in use, which may be stronger than .opts asked for */
	struct event_list events;
	struct catalog catalog;
	pthread_mutex_t catalog_lock; /* any thread may call rawpmu_metric() */
	struct notes notes;
	char *named_events, *named_metrics; /* the program's own, which a change of events keeps */

	struct region *regions; /* a list that only the recorder reads and writes */
};

/* NULL for a handle that is NULL, closed, or inherited across a fork. */
static inline struct session *session_of(const struct rawpmu *pmu)
{
	return pmu ? pmu->session : NULL;
}

/* As rawpmu_open(). If @parsed is not NULL, it counts those events and no others. */
struct rawpmu *session_open(const char *events, const struct event_list *parsed,
			    const struct rawpmu_opts *opts, struct rawpmu_error *error);
/*
 * Counts what the session would have counted if RAWPMU_EVENTS had been @events. On failure it goes
 * back to the old events, or to the time backend if even those cannot be started.
 */
int session_change_events(struct session *session, const char *events, struct rawpmu_error *error);
/* Adds a line to rawpmu_notes(). The line is lost if memory has run out. */
void session_add_note(struct session *session, const char *format, ...) PRINTF(2);
/* Stops the counters and frees the session, which must have no regions. */
void session_close(struct session *session);

#endif
