// SPDX-License-Identifier: MIT
// Each pass adds an order to a std::unordered_map. Its nodes take page faults, and it rehashes.
#include <cstdint>
#include <rawpmu.h>
#include <unordered_map>

int main(int argc, char **argv)
{
	struct rawpmu *pmu = rawpmu_open(nullptr, nullptr, nullptr);
	struct rawpmu_region *region = rawpmu_region(pmu, "insert", nullptr);
	std::unordered_map<uint64_t, uint64_t> orders;
	// With an argument the keys are scattered, and without one they count up.
	uint64_t step = argc > 1 && *argv[1] ? 0x9e3779b97f4a7c15ULL : 1;

	if (region == nullptr)
		return 1;
	for (uint64_t order = 0; order < 30000; order++) {
		rawpmu_enter(region);
		orders[order * step] = order;
		rawpmu_leave(region, order);
	}
	rawpmu_close(pmu);
	return 0;
}
