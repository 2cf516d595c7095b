/* SPDX-License-Identifier: MIT */
/*
 * Obeying `rawpmu ctl`, between passes. rawpmu_enter() calls rawpmu_sync_() when the generation of
 * the ring's settings has changed. Only a change of events makes system calls.
 */
#ifndef PROBE_RECORDER_CONTROL_H
#define PROBE_RECORDER_CONTROL_H

#include "probe/recorder/region.h"

/*
 * Makes the change of events that a region is waiting for, and gives every region a new ring. While
 * any pass of the session is open it only arranges to be called again when a pass ends.
 */
void regions_try_change(struct session *session);

#endif
