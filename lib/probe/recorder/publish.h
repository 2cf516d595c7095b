/* SPDX-License-Identifier: MIT */
/*
 * What follows a pass, on the recording thread: rawpmu_publish_() copies its record to the ring,
 * with no system call, allocation, lock or page fault. Anything more is housekeeping: wrapping
 * round, sampling, the slow-pass probe, the SMI count, and a change of events that is waiting.
 */
#ifndef PROBE_RECORDER_PUBLISH_H
#define PROBE_RECORDER_PUBLISH_H

#include "probe/recorder/region.h"

/* Counts a pass of a thread that does not own the session. A ring can have only one writer. */
void region_refuse_foreign_pass(struct rawpmu_region *handle) __attribute__((cold));
/* Sets how many records may be published before the next housekeeping. */
void region_set_limit(struct region *region);
/* Copies the module's SMI count to the ring. With @afresh, a system call updates it first. */
void region_count_smis(struct region *region, bool afresh);

#endif
