// SPDX-License-Identifier: MIT
#include "common/placement/counters.h"

struct counter_set module_counters(const struct cpu *cpu, bool all_counters)
{
	struct counter_set set = {
		.gp = all_counters ? cpu->gp : cpu->common_gp,
		.fixed = all_counters ? cpu->fixed : cpu->common_fixed,
		.cycles_only = cpu_is(cpu, ON_AMD) ? cpu->gp & 1 : 0,
	};

	if (cpu->tsx_takes_counter3)
		set.gp &= ~BIT(3);
	return set;
}

struct counter_set beside_watchdog(struct counter_set set)
{
	if (set.fixed & BIT(1))
		set.fixed &= ~BIT(1);
	else if (set.gp)
		set.gp &= ~BIT(31 - __builtin_clz(set.gp));
	return set;
}
