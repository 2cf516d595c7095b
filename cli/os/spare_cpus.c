// SPDX-License-Identifier: MIT
#include "os/spare_cpus.h"
#include "analysis/live/live.h"
#include "os/cpu_mask.h"

/* A CPU is spare unless it is isolated, or one of the user's live regions is pinned to it. */
unsigned int use_spare_cpus(void)
{
	struct cpu_mask allowed = allowed_cpus(), spare = without_isolated(&allowed),
			measured = { 0 };
	struct live live = { 0 };
	int unpinned = 0;

	live_scan(&live);
	for (size_t i = 0; i < live.count; i++) {
		const struct live_ring *ring = live.rings[i];

		if (ring->ring && !ring->ended && ring->stream.pinned)
			mask_add(&measured, ring->stream.cpu.number);
		unpinned += ring->ring && !ring->ended && !ring->stream.pinned;
	}
	live_close(&live);
	mask_remove_all(&spare, &measured);
	if (!move_to(&spare))
		return 1;
	return MAX(CPU_COUNT_S(sizeof(spare), spare.sets) - unpinned, 1);
}
