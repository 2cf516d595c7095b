// SPDX-License-Identifier: MIT
#include "analysis/stats/costs.h"

const struct cost event_costs[COSTLY_EVENTS] = {
	[COST_INSTRUCTION] = { .usual = 0.3, .most = 4 },
	[COST_KERNEL_INSTRUCTION] = { .usual = 1, .most = 20 },
	[COST_KERNEL_CYCLE] = { .usual = 1, .most = 4 },
	[COST_MISPREDICTION] = { .usual = 16, .most = 100 },
	[COST_TLB_MISS] = { .usual = 15, .most = 600 },
	[COST_L1_DATA_MISS] = { .usual = 20, .most = 600 },
	[COST_L1_CODE_MISS] = { .usual = 30, .most = 600 },
	[COST_CACHE_MISS] = { .usual = 150, .most = 1000 },
	[COST_MEMORY_ACCESS] = { .usual = 200, .most = 1000 },
	[COST_REMOTE_MEMORY_ACCESS] = { .usual = 300, .most = 1500 },
	[COST_LINE_FROM_OTHER_CORE] = { .usual = 200, .most = 1500 },
};
