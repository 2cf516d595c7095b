/* SPDX-License-Identifier: MIT */
/* Has running programs change their events, and says what became of each thread. */
#ifndef CLI_OS_CHANGE_EVENTS_H
#define CLI_OS_CHANGE_EVENTS_H

#include "analysis/live/live.h"
#include "os/messages.h"

/* Asks the threads that a writable scan has found to count @events, and waits for their answers. */
enum status change_events(struct live *live, const char *events, double timeout);
/* Why a thread has refused a change. */
const char *refusal_text(const struct rawpmu_error *answer);

#endif
