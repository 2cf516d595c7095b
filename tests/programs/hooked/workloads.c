// SPDX-License-Identifier: MIT
/* Calls for the commands that read and steer a recording. */
#include "modes.h"

#include <rawpmu.h>

/* Makes as many calls as each line of its input says, and answers the line. */
MODE(on_request)
{
	for (char line[32]; fgets(line, sizeof(line), stdin); fflush(stdout)) {
		call_work(strtol(line, NULL, 10));
		puts("called");
	}
}

MODE(own_region)
{
	struct rawpmu *pmu = rawpmu_open(NULL, NULL, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "own", NULL);

	require(region);
	for (long i = 0; i < number; i++) {
		rawpmu_enter(region);
		call_work(2);
		rawpmu_leave(region, i);
	}
	rawpmu_close(pmu);
	call_work(1);
}

static inline __attribute__((always_inline)) void spin(long turns)
{
	while (turns--)
		opaque(turns);
}

HOOKED void usual(void)
{
	spin(10000);
}

HOOKED void seldom(void)
{
	spin(100000);
}

HOOKED void between(void)
{
	spin(10001);
}

/* One request in 10 is slow, at the bottom of its recursion. */
HOOKED void handle(long request, long depth)
{
	if (depth > 1) {
		handle(request, depth - 1);
	} else {
		usual();
		if (request % 10 == 9)
			seldom();
	}
	opaque(depth);
}

static void serve(long count, long depth)
{
	for (long i = 0; i < count; i++) {
		handle(i, depth);
		between();
	}
}

MODE(requests)
{
	serve(number, 1);
}

MODE(recursive_requests)
{
	serve(number, 3);
}
