/* SPDX-License-Identifier: MIT */
/*
 * What follows a pass, on the recording thread: rawpmu_record_() copies its record to the ring,
 * with no system call, allocation, lock or page fault. Anything more is housekeeping: wrapping
 * round, sampling, values and arrivals, choosing counters, the slow-pass probe, the SMI count, and
 * a change of events.
 */
#ifndef PROBE_RECORDER_PUBLISH_H
#define PROBE_RECORDER_PUBLISH_H

#include "probe/recorder/region.h"

/* Publishes the finished record of a region that has been taken, and gives the region back. */
void publish_with_housekeeping(struct rawpmu_region *handle);
/* As rawpmu_record_(), for a pass whose probes were called as functions. */
void publish_called_pass(struct rawpmu_region *handle, uint64_t tag);
/* Copies the record of a region that has been taken to the slot that readers do not yet trust. */
void publish_copy(struct region *region);
/* Lets readers have that copy, does the housekeeping, and gives the region back. */
void publish_commit(struct region *region);
/* Sets how many records may be published before the next housekeeping. */
void region_set_limit(struct region *region);
/* Copies the module's SMI count to the ring. With @afresh, a system call updates it first. */
void region_count_smis(struct region *region, bool afresh);

#endif
