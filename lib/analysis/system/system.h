/* SPDX-License-Identifier: MIT */
/*
 * System events: those that rawpmu does not encode for a core's counters, but leaves to the
 * kernel's other drivers or takes from a clock. They are uncore events, tracepoints and the like.
 */
#ifndef ANALYSIS_SYSTEM_SYSTEM_H
#define ANALYSIS_SYSTEM_SYSTEM_H

#include "analysis/system/uncore_table.h"
#include "common/events/catalog.h"

enum system_source {
	FROM_PMUS, /* the sum of its parts */
	FROM_TRACEPOINTS, /* Each part is an event of its own. */
	FROM_CORE, /* It needs a counter of the core, and only the kernel knows its encoding. */
	FROM_OTHER_CORE, /* It is for another type of core, and has no parts. */
	/* The times come last. */
	FROM_ELAPSED_TIME,
	FROM_USER_TIME,
	FROM_SYSTEM_TIME,
};

/* What one call of perf_event_open() counts. */
struct system_part {
	char name[EVENT_NAME_SIZE]; /* of the PMU or the tracepoint */
	const char *cpumask; /* as in struct pmu */
	uint32_t type, breakpoint_type;
	uint64_t configs[PMU_CONFIGS];
};

struct system_event {
	enum system_source source;
	struct system_part *parts;
	size_t part_count;
	char unit[UNIT_SIZE];
	double scale;
	bool is_named; /* The user named it; it is not just the input of a metric. */
};

/* It must outlive the catalogs that it extends, and their events. */
struct system {
	struct catalog_extension extension; /* first, so that a catalog leads back here */

	/* The caller may change these after system_init(). */
	const char *pmu_directory; /* NULL for another host, whose PMUs are not known */
	char core_types[64]; /* on a hybrid, the PMUs of the types that are counted, after commas */
	/* How much of the host a line of the report covers, in sockets; 0 if it is part of one. */
	unsigned int sockets_in_a_line;

	struct pmu_list pmus;
	bool has_read_pmus;
	struct uncore_table uncore;
	struct system_event **events;
	size_t event_count;
};

static inline struct system *system_of(const struct catalog *catalog)
{
	return (struct system *)catalog->extension;
}

/* Whether the event is counted for many CPUs at once, and so never for a thread. */
static inline bool event_is_uncore(const struct event *event)
{
	return event->system && event->system->part_count && event->system->parts->cpumask;
}

static inline bool event_is_time(const struct event *event)
{
	return event->system && event->system->source >= FROM_ELAPSED_TIME;
}

void system_free(struct system *system);
/* Reads the PMUs into .pmus, unless it has before. */
int system_read_pmus(struct system *system, struct rawpmu_error *error);
/* Makes @event stand for @found, whose parts the system takes over even if this fails. */
int system_adopt(struct system *system, struct system_event *found, struct event *event,
		 struct rawpmu_error *error);

#endif
