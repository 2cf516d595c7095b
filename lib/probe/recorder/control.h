/* SPDX-License-Identifier: MIT */
/*
 * Obeying `rawpmu ctl`, between passes. rawpmu_enter() comes to the library when the ring's
 * settings have changed. Only a change of events makes system calls.
 */
#ifndef PROBE_RECORDER_CONTROL_H
#define PROBE_RECORDER_CONTROL_H

#include "probe/recorder/region.h"

/* Applies any new settings to a region that has been taken and has no pass open, and settles it. */
void region_obey(struct region *region);
/*
 * Makes the change of events that a region is waiting for, and gives every region a new ring. While
 * any pass of the session is open it only arranges to be called again when a pass ends. @caller has
 * been taken, and must be settled afterwards.
 */
void regions_try_change(struct region *caller);

#endif
