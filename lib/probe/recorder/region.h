/* SPDX-License-Identifier: MIT */
/* Making and ending regions. No probe reads struct region itself, only its recorder. */
#ifndef PROBE_RECORDER_REGION_H
#define PROBE_RECORDER_REGION_H

#include "probe/recorder/handle.h"
#include "probe/recorder/ring_file.h"
#include "probe/session/session.h"

struct region {
	struct region *next; /* in session.regions */
	struct recorder *recorder;
	struct session *session;
	char name[NAME_MAX_BYTES + 1], stages[RAWPMU_MAX_STAGES][NAME_MAX_BYTES + 1];
	char value_names[RAWPMU_MAX_VALUES][NAME_MAX_BYTES + 1];
	unsigned int stage_count, value_count;
	struct rawpmu_region_opts opts;

	struct record_layout layout;
	struct probe_costs costs;
	struct ring_file file;
	struct ring_file other; /* while the events change, the next ring and then the last one */
	/* The bounds of the ring's records. Others could overwrite the ring's own numbers. */
	char *start, *end;

	uint64_t settings; /* the settings_word() that is in force */
	uint32_t one_in;
	uint32_t chosen; /* the mask of the events that the next pass reads */
	/* Below these slots, all the housekeeping is a new choice of events, or the attachments. */
	const char *choosing_limit, *attaching_limit;
	uint64_t skip; /* the passes to leave out before the next sample */
	uint64_t random; /* the state of the generator for the sampling and the choice of events */
	uint64_t threshold_ticks, first_smi_count;
	bool wants_events; /* its ring has a request for other events */

	uint64_t tickets, ticket; /* how many guards have had one, and the one that is good, or 0 */
	const char *ticket_slot; /* the recorder's slot when that was given out */
	uint64_t nested_passes; /* of signal handlers with the released probes */
};

/* The ring's switch and generation, as the probes load them. */
static inline uint64_t settings_word(const struct ring *ring)
{
	typedef uint64_t __attribute__((may_alias)) word_t;

	return __atomic_load_n((const word_t *)&ring->settings, __ATOMIC_ACQUIRE);
}

static inline bool region_is_on(const struct region *region)
{
	return region->settings & 1;
}

/* Uniform on 0 to @bound - 1. */
static inline uint64_t random_below(struct region *region, uint64_t bound)
{
	region->random ^= region->random << 13;
	region->random ^= region->random >> 7;
	region->random ^= region->random << 17;
	return (uint64_t)((unsigned __int128)region->random * bound >> 64);
}

/* Makes the file for a ring of @region. */
int region_reserve(const struct region *region, struct ring_file *file, struct rawpmu_error *error);
/*
 * Calibrates the probes for the session's present events, and starts the ring that is reserved in
 * region.file, which records if @on.
 */
int region_start(struct region *region, bool on, struct rawpmu_error *error);
/* Says in the notes, and to any recorder, that the passes of region @name are not recorded. */
void region_report_failure(struct session *session, const char *name, const char *reason);
/* Ends and frees all of a session's regions. */
void regions_close(struct session *session);

#endif
