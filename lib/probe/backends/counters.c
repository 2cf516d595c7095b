// SPDX-License-Identifier: MIT
/* What the two backends with counters share. */
#include "probe/session/session.h"
#include "common/support/text.h"

int require_pmu(const struct cpu *cpu, struct rawpmu_error *error)
{
	if (cpu->gp)
		return 0;
	return fail(error, ENODEV, "no PMU: %s",
		    cpu->hypervisor ?
			    "this virtual machine has no counters; enable the "
			    "hypervisor's virtual PMU, or use bare metal" :
			    "this CPU has no counters that rawpmu supports; use the time backend");
}

int assign_events(struct session *s, struct counter_set set, struct rawpmu_error *error)
{
	const struct cpu *cpu = &s->catalog.cpu;
	struct counter_set everything = set;
	char dropped[512] = "";
	int result;

	if (cpu->hybrid && !(s->opts.flags & RAWPMU_OPT_ALL_COUNTERS)) {
		set.gp &= cpu->common_gp;
		set.fixed &= cpu->common_fixed;
	}
	place_trim(&s->events, &set, dropped, sizeof(dropped));
	if (s->events.count > RAWPMU_MAX_COUNTERS)
		return fail(error, ENOSPC, "too many events: %zu, and a span has room for %d",
			    s->events.count, RAWPMU_MAX_COUNTERS);
	result = place_or_explain(&s->events, &set, 1, s->assignments, error);
	if (result < 0 && place_events(s->events.events, s->events.count, &everything, 1, NULL))
		return fail(error, -result,
			    "%s. Only the counters that every core type has are used; "
			    "RAWPMU_OPT_ALL_COUNTERS lifts that for a thread that cannot be moved",
			    error->text);
	if (result < 0)
		return result;
	if (*dropped)
		add_note(s, "no counter or no permission for these events, which were left out: %s",
			 dropped);
	s->counters = s->events.count;
	return 0;
}
