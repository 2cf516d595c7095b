/* SPDX-License-Identifier: MIT */
/*
 * Serving programs that have the region probes of rawpmu 0.1.0 compiled in. Those never check the
 * thread, and read the record's path twice, so they run rdpmc by mistake if it becomes PATH_NONE in
 * between. The library therefore ends their passes in record.opener, and leaves the path alone.
 */
#ifndef PROBE_RECORDER_RELEASED_H
#define PROBE_RECORDER_RELEASED_H

#include "probe/recorder/region.h"

/* Tells those probes of the settings in force, and whether the next pass is sampled. */
void settle_released_probes(struct region *region);
/* Ends a pass that such an enter opened, for a leave of a later release. */
void leave_released_pass(struct rawpmu_region *handle, uint64_t tag);

#endif
