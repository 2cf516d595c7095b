/* SPDX-License-Identifier: MIT */
/* Making and ending regions. No probe reads struct region itself, only its handle. */
#ifndef PROBE_RECORDER_REGION_H
#define PROBE_RECORDER_REGION_H

#include "probe/recorder/handle.h"
#include "probe/recorder/ring_file.h"
#include "probe/session/session.h"

struct region {
	struct region *next; /* in session.regions */
	struct rawpmu_region *handle;
	struct session *session;
	char name[NAME_MAX_BYTES + 1], stages[RAWPMU_MAX_STAGES][NAME_MAX_BYTES + 1];
	unsigned int stage_count;
	struct rawpmu_region_opts opts;

	struct record_layout layout;
	struct probe_costs costs;
	struct ring_file file;
	struct ring_file previous; /* the ring that .file replaces, while the events change */
	uint64_t capacity, data_offset; /* copies of the ring's, which others could overwrite */
	uint64_t wraps_at; /* the head at which writing goes back to the ring's start */
	uint32_t one_in;
	uint64_t random; /* the state of the generator that jitters the sampling */
	uint64_t threshold_ticks, first_smi_count;
	bool change_waits; /* a change of events is waiting for the session's open passes to end */
};

/*
 * Calibrates the probes for the session's present events, and starts a ring, which records if @on.
 * The caller must have taken any earlier ring out of region.file.
 */
int region_start(struct region *region, bool on, struct rawpmu_error *error);
/* Ends and frees all of a session's regions. */
void regions_close(struct session *session);

#endif
