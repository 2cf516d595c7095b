// SPDX-License-Identifier: MIT
// A rawpmu_guard ends its pass when it goes out of scope, even by a return or an exception.
#include <rawpmu.h>

static volatile uint64_t sent;

static void handle(struct rawpmu_region *region, uint64_t order)
{
	rawpmu_guard pass(region, order);

	if (order % 10 == 0) {
		pass.cancel(); // Every tenth message is a heartbeat, which is not worth recording.
		return;
	}
	pass.mark();
	sent = order;
}

int main()
{
	struct rawpmu *pmu = rawpmu_open(nullptr, nullptr, nullptr);
	struct rawpmu_region *region = rawpmu_region(pmu, "orders", "check,send");

	for (uint64_t order = 0; order < 100; order++)
		handle(region, order);
	rawpmu_close(pmu);
}
