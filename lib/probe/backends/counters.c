// SPDX-License-Identifier: MIT
#include "probe/backends/counters.h"
#include "common/placement/clash.h"
#include "common/placement/excess.h"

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

int assign_events(const struct counter_request *request, struct counter_set set,
		  struct assignment *assignments, struct rawpmu_error *error)
{
	const struct cpu *cpu = request->cpu;
	struct event_list *events = request->events;
	struct counter_set everything = set;
	SCOPED_BUFFER(dropped);
	int result;

	if (cpu->hybrid && !request->all_counters) {
		set.gp &= cpu->common_gp;
		set.fixed &= cpu->common_fixed;
	}
	if (request->survey)
		survey_remove_events(events);
	place_drop_excess(events, &set, &dropped);
	if (dropped.failed || (request->survey && survey_fill(request->survey, events, set, error)))
		return out_of_memory(error);
	if (events->count > RAWPMU_MAX_COUNTERS)
		return fail(error, ENOSPC, "too many events: %zu, and a span has room for %d",
			    events->count, RAWPMU_MAX_COUNTERS);
	result = place_or_explain(events, &set, 1, assignments, error);
	if (result < 0 && place_events(events->events, events->count, &everything, 1, NULL))
		return fail(error, -result,
			    "%s. Only the counters that every core type has are used; "
			    "RAWPMU_OPT_ALL_COUNTERS lifts that for a thread that cannot be moved",
			    error->text);
	if (result < 0)
		return result;
	if (dropped.length)
		buffer_add_note(
			request->notes,
			"no counter or no permission for these events, which were left out: %s",
			buffer_text(&dropped));
	return 0;
}
