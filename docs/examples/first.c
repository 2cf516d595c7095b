// SPDX-License-Identifier: MIT
/* The program of docs/first-measurement.md. Its slow passes are those that take a page fault. */
#include <rawpmu.h>

enum { MESSAGES = 10000 };

static volatile uint64_t journal[MESSAGES] __attribute__((aligned(4096)));

int main(void)
{
	struct rawpmu *pmu = rawpmu_open(NULL, NULL, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "message", "hash,store");

	for (uint64_t id = 0; id < MESSAGES; id++) {
		volatile uint64_t hash = id;

		rawpmu_enter(region);
		for (int i = 0; i < 20; i++)
			hash = hash * 31 + 7;
		rawpmu_mark(region); /* Ends the stage "hash" and starts "store". */
		journal[id] = hash;
		rawpmu_leave(region, id); /* The id becomes the tag of this pass. */
	}
	rawpmu_close(pmu);
	return 0;
}
