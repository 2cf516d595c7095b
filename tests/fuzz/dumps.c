// SPDX-License-Identifier: MIT
/* CPUID dumps. */
#include "fuzz.h"
#include "common/cpu/dump.h"
#include "common/placement/counters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = text_of(data, size);
	struct cpu *cpus = NULL;
	size_t count = 0;

	cpu_parse_dump(text, &cpus, &count, &(struct rawpmu_error){ 0 });
	for (size_t i = 0; i < count; i++)
		REQUIRE(uarch_name(cpus[i].uarch) &&
			!(module_counters(&cpus[i], false).gp & ~cpus[i].gp));
	free(cpus);
	free(text);
	return 0;
}
