// SPDX-License-Identifier: MIT
/*
 * Every pass misses the L1 on the same number of lines. The lab's last-level cache holds them,
 * except in one pass of 100, when they come from memory.
 */
#include <rawpmu.h>
#include <sys/mman.h>

enum { LINE = 64, LINES_READ = 8, NEAR_BYTES = 128 << 10, FAR_BYTES = 1 << 20 };
enum { WARM_UP = 1000, PASSES = 5000, PERIOD = 100 };

int main(void)
{
	struct rawpmu *pmu = rawpmu_open(NULL, NULL, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "path", NULL);
	const volatile char *memory = mmap(NULL, NEAR_BYTES + FAR_BYTES, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (!region || memory == MAP_FAILED)
		return 1;
	for (long pass = -WARM_UP; pass < PASSES; pass++) {
		long near = (pass + WARM_UP) * LINES_READ * LINE % NEAR_BYTES,
		     far = NEAR_BYTES + pass / PERIOD * LINES_READ * LINE;
		const volatile char *lines = memory + (pass > 0 && pass % PERIOD == 0 ? far : near);

		rawpmu_enter(region);
		for (long line = 0; line < LINES_READ; line++)
			(void)lines[line * LINE];
		if (pass < 0)
			rawpmu_cancel(region);
		rawpmu_leave(region, pass);
	}
	rawpmu_close(pmu);
	return 0;
}
