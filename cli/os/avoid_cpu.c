// SPDX-License-Identifier: MIT
#include "os/avoid_cpu.h"
#include "os/cpu_mask.h"
#include "os/messages.h"

void stay_off_cpu(int cpu)
{
	static struct cpu_mask measured;
	struct cpu_mask choices[] = { allowed_cpus(), online_cpus() };

	if (mask_has(&measured, cpu))
		return;
	mask_add(&measured, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		for (int other = 0; other < MAX_CPUS; other++)
			if (mask_has(&measured, other))
				CPU_CLR_S(other, sizeof(choices[i]), choices[i].sets);
		if (move_to(&choices[i]))
			return;
	}
	warn("every CPU is being measured, so this command shares one and will disturb it");
}
