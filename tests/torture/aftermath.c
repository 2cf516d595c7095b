// SPDX-License-Identifier: GPL-2.0
/* After the torture, perf and the module must both count right on every CPU. */
#include "torture.h"

int main(void)
{
	require_lab();
	write_file("/proc/sys/kernel/nmi_watchdog", "0");
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		struct rawpmu_error error;
		struct rawpmu *pmu = open_on(cpu, "module", "instructions", &error);
		int64_t count;
		int fd;

		REQUIRE(pmu, "%s", error.text);
		REQUIRE(counts_right(pmu), "the module counts wrongly on CPU %d", cpu);
		rawpmu_close(pmu);
		fd = perf_event(PERF_COUNT_HW_INSTRUCTIONS, 0, cpu, true, false);
		LOOP(100000);
		count = perf_value(fd);
		REQUIRE(count > 200000 && count < 210000, "perf counts %ld on CPU %d", count, cpu);
		close(fd);
	}
	return 0;
}
