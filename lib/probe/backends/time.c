// SPDX-License-Identifier: MIT
/* No counters, only the TSC. The events keep their numbers, and have no counts. */
#include "probe/session/session.h"

static int time_open(struct session *s, struct rawpmu_error *error)
{
	(void)error;
	/* Without the module there is no reading AMD's MSR, but Linux sets its bit at boot. */
	s->weak_lfence = false;
	s->events.count = MIN(s->events.count, RAWPMU_MAX_COUNTERS);
	return 0;
}

static void time_close(struct session *s)
{
	(void)s;
}

const struct backend time_backend = { .name = "time", .open = time_open, .close = time_close };
