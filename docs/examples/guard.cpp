// SPDX-License-Identifier: MIT
// A pass that ends with its scope, however the scope ends.
#include <rawpmu.h>

static volatile uint64_t sent;

static void handle(struct rawpmu_region *region, uint64_t order)
{
	rawpmu_guard pass(region, order);

	if (order % 10 == 0) {
		pass.cancel(); // a heartbeat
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
