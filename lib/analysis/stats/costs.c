// SPDX-License-Identifier: MIT
#include "analysis/stats/costs.h"

const struct cost event_costs[COSTLY_EVENTS] = {
	[COST_INSTRUCTION] = { .least = 0.1, .usual = 0.3, .most = 4 },
	[COST_KERNEL_INSTRUCTION] = { .least = 0.2, .usual = 1, .most = 20 },
	[COST_KERNEL_CYCLE] = { .least = 1, .usual = 1, .most = 1 },
	[COST_MISPREDICTION] = { .least = 3, .usual = 16, .most = 60 },
	[COST_TLB_MISS] = { .least = 2, .usual = 15, .most = 600 },
	[COST_L1_DATA_MISS] = { .least = 1, .usual = 20, .most = 600 },
	[COST_L1_CODE_MISS] = { .least = 1, .usual = 30, .most = 600 },
	[COST_CACHE_MISS] = { .least = 2, .usual = 150, .most = 1000 },
	[COST_MEMORY_ACCESS] = { .least = 2, .usual = 200, .most = 1000 },
	[COST_REMOTE_MEMORY_ACCESS] = { .least = 10, .usual = 300, .most = 1500 },
	[COST_LINE_FROM_OTHER_CORE] = { .least = 10, .usual = 200, .most = 1500 },
	[COST_MISS_CYCLE] = { .least = 0.05, .usual = 0.7, .most = 4 },
};
