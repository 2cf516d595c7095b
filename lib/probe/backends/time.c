// SPDX-License-Identifier: MIT
/* No counters, only the TSC. The events keep their numbers, and have no counts. */
#include "probe/backends/backend.h"

static int time_start(struct counters *counters, const struct counter_request *request,
		      struct rawpmu_error *error)
{
	(void)error;
	/* Only the module can read the AMD MSR that makes lfence wait, but Linux sets it at boot.
	 */
	counters->weak_lfence = false;
	request->events->count = MIN(request->events->count, RAWPMU_MAX_COUNTERS);
	return 0;
}

static void time_stop(struct counters *counters)
{
	(void)counters;
}

const struct backend time_backend = { .name = "time", .start = time_start, .stop = time_stop };
