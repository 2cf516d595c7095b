/* SPDX-License-Identifier: MIT */
/* Measures what a region's probes add, from empty passes of no, one and two marks. */
#ifndef PROBE_RECORDER_CALIBRATE_H
#define PROBE_RECORDER_CALIBRATE_H

#include "probe/recorder/region.h"

/*
 * Fills in region.costs. The handle must have been reset, and must be reset again afterwards. Fails
 * with EAGAIN if every pass was disturbed.
 */
int region_calibrate(struct region *region, struct rawpmu_error *error);

#endif
