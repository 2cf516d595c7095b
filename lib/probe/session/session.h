/* SPDX-License-Identifier: MIT */
/* The part of a session that no probe reads. */
#ifndef SESSION_H
#define SESSION_H

#include "probe/session/hot.h"
#include "common/placement/place.h"
#include "rawpmu_device.h"

#include <pthread.h>

struct overhead {
	int64_t ticks, counts[RAWPMU_MAX_COUNTERS];
};

struct session {
	struct rawpmu *hot;
	const struct backend *backend;
	unsigned int counters; /* that are read: the number of events, or 0 */
	uint64_t masks[RAWPMU_MAX_COUNTERS];
	uint64_t too_long; /* in ticks */
	uint64_t changed_at; /* the TSC when the events last changed */
	struct overhead overhead[FLAVOURS];
	uint64_t tsc_khz;

	struct rawpmu_opts opts; /* without its strings */
	enum rawpmu_fence fence;
	bool weak_lfence;
	struct event_list events;
	struct assignment assignments[RAWPMU_MAX_COUNTERS];
	struct catalog catalog;
	pthread_mutex_t catalog_lock; /* results may be evaluated in any thread */
	char notes[4096];
	char *named_events, *named_metrics; /* the program's own, which a change of events keeps */
	struct region *regions;

	/* The backend's. */
	int fds[RAWPMU_MAX_COUNTERS];
	void *pages[RAWPMU_MAX_COUNTERS];
	unsigned int fd_count;
	struct rawpmu_claim claim;
};

struct backend {
	const char *name;
	unsigned int flags_known;
	/*
	 * Fills in .counters, .masks and the hot indexes. ENOSPC: the events do not fit.
	 * It is called again to change the events.
	 */
	int (*open)(struct session *session, struct rawpmu_error *error);
	/* Also follows an open that failed. */
	void (*close)(struct session *session);
};

extern const struct backend module_backend, perf_backend, time_backend;

static inline struct session *session_of(const struct rawpmu *pmu)
{
	return pmu ? pmu->session : NULL;
}

/* A difference must fit in a count, which is signed. */
static inline uint64_t width_mask(unsigned int width)
{
	return BIT(MIN(width, 63)) - 1;
}

/* session.c */
/* rawpmu_open(), but if @parsed is not NULL, for just those events. */
struct rawpmu *session_open(const char *events, const struct event_list *parsed,
			    const struct rawpmu_opts *opts, struct rawpmu_error *error);
/* As if RAWPMU_EVENTS had been @events. On failure the old ones count again, or else none does. */
int session_change_events(struct session *session, const char *events, struct rawpmu_error *error);

/* options.c: copies options that start with their size, and may be a newer program's */
int read_options(const void *given, void *options, size_t size, const char *type,
		 struct rawpmu_error *error);

/* choose.c */
int session_choose_events(struct session *session, const char *more, struct rawpmu_error *error);

/* backends/common.c */
int require_pmu(const struct cpu *cpu, struct rawpmu_error *error);
/* Trims the session's events to what @set has room for, and assignments them. */
int assign_events(struct session *session, struct counter_set set, struct rawpmu_error *error);

/* calibrate.c */
int64_t median(int64_t *values, size_t count);
int session_calibrate(struct session *session, struct rawpmu_error *error);

#endif
