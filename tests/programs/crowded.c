// SPDX-License-Identifier: MIT
/*
 * Usage: crowded EVENTS BEFORE DURING
 *
 * Spins for BEFORE thousand turns, and then for DURING thousand more inside passes of a session
 * that counts EVENTS. That session competes with a sampler for the counters.
 */
#include <err.h>
#include <rawpmu.h>
#include <stdlib.h>

static __attribute__((noinline)) void before(void)
{
	for (int turn = 0; turn < 1000; turn++)
		RAWPMU_KEEP(turn);
}

static __attribute__((noinline)) void during(void)
{
	for (int turn = 1000; turn > 0; turn--)
		RAWPMU_KEEP(turn);
}

int main(int argc, char **argv)
{
	struct rawpmu_region *path;
	struct rawpmu_error error;
	struct rawpmu *pmu;

	if (argc != 4)
		errx(2, "give the events and two numbers");
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
		before();
	pmu = rawpmu_open(argv[1], NULL, &error);
	if (!pmu)
		errx(9, "%s", error.text);
	path = rawpmu_region(pmu, "path", NULL);
	for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
		rawpmu_enter(path);
		during();
		rawpmu_leave(path, left);
	}
	rawpmu_close(pmu);
	return 0;
}
