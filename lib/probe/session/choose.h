/* SPDX-License-Identifier: MIT */
/* Which events a session wants: the program's, its metrics' inputs, and the environment's. */
#ifndef PROBE_SESSION_CHOOSE_H
#define PROBE_SESSION_CHOOSE_H

#include "probe/session/session.h"

/*
 * Fills in session.events, which must be empty. @more is RAWPMU_EVENTS or a list from `rawpmu ctl`,
 * and may be NULL. If the program named events itself, those of @more are optional and go last.
 * During a survey, @more is ignored.
 */
int session_choose_events(struct session *session, const char *more, struct rawpmu_error *error);

#endif
