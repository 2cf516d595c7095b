/* SPDX-License-Identifier: MIT */
/* Measures what an empty span counts, and checks that the counters count at all. */
#ifndef PROBE_SESSION_CALIBRATE_H
#define PROBE_SESSION_CALIBRATE_H

#include "probe/session/session.h"

/*
 * Fills in session.overhead. Fails with EAGAIN if every span was disturbed, and with EIO if the
 * counters count too little of a known loop.
 */
int session_calibrate(struct session *session, struct rawpmu_error *error);

#endif
