// SPDX-License-Identifier: MIT
/* A pinned perf group that follows the thread. The probes find its counters in the mapped pages. */
#include "probe/backends/backend.h"
#include "probe/backends/device.h"
#include "probe/backends/perf_check.h"
#include "probe/backends/perf_event.h"
#include "common/events/rules.h"
#include "common/support/affinity.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static int open_member(struct counters *counters, const struct cpu *cpu, const struct event *event,
		       int *leader, struct rawpmu_error *error)
{
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;
	int fd, code;

	perf_describe(cpu, event, &attr);
	attr.pinned = attr.disabled = *leader < 0;
	fd = perf_open(&attr, 0, -1, *leader, event->name, error);
	if (fd < 0)
		return fd;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	code = errno;
	if (*leader >= 0)
		close(fd);
	else
		*leader = fd;
	if (page == MAP_FAILED)
		return fail(error, code, CANNOT_MAP_PAGE, errno_text(code));
	counters->pages[counters->page_count++] = page;
	return page->cap_user_rdpmc ? 0 : fail(error, EPERM, RDPMC_IS_OFF);
}

/* Only the mappings keep the events alive, and no forked child inherits those. */
static void perf_stop(struct counters *counters)
{
	while (counters->page_count)
		munmap(counters->pages[--counters->page_count], getpagesize());
}

/*
 * perf gives out the lowest counters first, and does not know of every event that cannot use the
 * upper ones. So those events go first. Leaves the pages in the order of the events.
 */
static int open_members(struct counters *counters, const struct counter_request *request,
			int *leader, struct rawpmu_error *error)
{
	const struct event_list *list = request->events;
	void *pages[RAWPMU_MAX_COUNTERS];
	int result = 0;

	for (int confined = 1; confined >= 0; confined--) {
		for (size_t i = 0; i < list->count && !result; i++) {
			if (needs_lower_counter(request->cpu, &list->events[i]) != confined)
				continue;
			result = open_member(counters, request->cpu, &list->events[i], leader,
					     error);
			pages[i] = result ? NULL : counters->pages[counters->page_count - 1];
		}
	}
	if (!result)
		memcpy(counters->pages, pages, list->count * sizeof(*pages));
	return result;
}

/* The bit in counters.readable of the counter that event @i has, or 0 if it has none. */
static uint64_t counter_bit(const struct counters *counters, size_t i)
{
	uint32_t index = ((const volatile struct perf_event_mmap_page *)counters->pages[i])->index;

	return index-- ? BIT((index >> 25 | index) & 63) : 0;
}

/*
 * perf prefers a fixed counter, even one that other core types lack and that is not safe to read.
 * The event is left there unread, and a twin of it then has to take a programmable counter.
 */
static int add_twins(struct counters *counters, const struct counter_request *request, int *leader,
		     struct rawpmu_error *error)
{
	for (size_t i = 0; i < request->events->count; i++) {
		struct event twin = request->events->events[i];
		void *unread = counters->pages[i];
		int result;

		if (!((counter_bit(counters, i) & ~counters->readable) >> 32) || !twin.way_count ||
		    counters->page_count == RAWPMU_MAX_COUNTERS)
			continue;
		twin.config = twin.ways[0].config;
		result = open_member(counters, request->cpu, &twin, leader, error);
		if (result)
			return result;
		counters->pages[i] = counters->pages[counters->page_count - 1];
		counters->pages[counters->page_count - 1] = unread;
	}
	return 0;
}

/* Refuses the counters that perf has chosen if they would give a wrong count, or none. */
static int accept_counters(struct counters *counters, const struct counter_request *request,
			   struct rawpmu_error *error)
{
	const struct cpu *cpu = request->cpu;
	bool any_confined = false;
	uint64_t in_use = 0;

	for (size_t i = 0; i < request->events->count; i++) {
		const struct event *event = &request->events->events[i];
		const struct perf_event_mmap_page *page = counters->pages[i];
		uint64_t counter = counter_bit(counters, i);

		if (!counter)
			return fail(error, EBUSY,
				    "CPU %d is busy: perf has no room there for all the events at "
				    "once. The NMI watchdog takes a counter, and a module session "
				    "takes them all; drop an event, or choose another CPU",
				    cpu->number);
		if (!(counter & counters->readable) ||
		    (counter & UPPER_COUNTERS && needs_lower_counter(cpu, event)))
			return fail(
				error, EBUSY,
				"CPU %d is busy: perf put %s on a counter that %s. The NMI "
				"watchdog takes a counter; drop an event, or choose another CPU",
				cpu->number, event->name,
				counter & counters->readable ? "cannot count it" :
							       "other core types lack");
		counters->masks[i] = width_mask(page->pmc_width);
		any_confined |= needs_lower_counter(cpu, event);
		in_use |= counter;
	}
	/*
	 * If somebody else's event pushes ours up later, the spans are then invalid and not wrong.
	 */
	if (any_confined)
		counters->readable &= in_use | ~(uint64_t)UPPER_COUNTERS;
	return 0;
}

/* A thread that sleeps may wake on another core type, unless it has only one CPU. */
static bool may_sleep(const struct cpu *cpu)
{
	return !cpu->hybrid || count_allowed_cpus() == 1;
}

static int open_group(struct counters *counters, const struct counter_request *request,
		      struct counter_set set, struct rawpmu_error *error)
{
	struct assignment assignments[RAWPMU_MAX_COUNTERS];
	const struct cpu *cpu = request->cpu;
	/* perf chooses the counters itself, but would not say why the events do not fit. */
	int result = assign_events(request, set, assignments, error), leader = -1;

	counters->readable = cpu->hybrid && !request->all_counters ?
				     cpu->common_gp | (uint64_t)cpu->common_fixed << 32 :
				     cpu->gp | (uint64_t)cpu->fixed << 32;
	if (!result)
		result = open_members(counters, request, &leader, error);
	/* perf interrupts every CPU for its first event and its last, so the trial is neither. */
	if (!result && perf_check_counters(cpu, request->events, may_sleep(cpu), error) < 0)
		result = -EIO;
	if (!result) {
		ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
		result = add_twins(counters, request, &leader, error);
	}
	if (leader >= 0)
		close(leader);
	if (result)
		return result;
	counters->count = request->events->count;
	return accept_counters(counters, request, error);
}

static bool has_events_to_spare(const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].preset || list->events[i].optional)
			return true;
	return false;
}

/* Refuses such an event if it was asked for by name, and otherwise leaves it out. */
static int drop_events_of_module(const struct counter_request *request, struct rawpmu_error *error)
{
	struct event_list *list = request->events;

	for (size_t i = list->count; i--;) {
		const struct event *event = &list->events[i];

		if (!event->needs_module)
			continue;
		if (!event->preset && !event->optional)
			return fail(error, EOPNOTSUPP, "%s " NEEDS_MODULE, event->name);
		buffer_add_note(request->notes,
				"events that perf would miscount were left out: %s " NEEDS_MODULE,
				event->name);
		event_list_remove(list, i);
	}
	return 0;
}

static int perf_start(struct counters *counters, const struct counter_request *request,
		      struct rawpmu_error *error)
{
	const struct cpu *cpu = request->cpu;
	struct counter_set set = module_counters(cpu, true);
	int result = require_pmu(cpu, error);

	if (!result)
		result = drop_events_of_module(request, error);
	if (result)
		return result;
	if (!request->events->count)
		return fail(error, EINVAL, "it needs at least one event");
	perf_stop(counters);
	set.cycles_only = 0;
	set.by_perf = true;
	set.no_kernel = !perf_may_count_kernel();
	result = open_group(counters, request, set, error);
	/* The NMI watchdog may have a counter, so try again with one fewer. */
	if (result == -EBUSY && has_events_to_spare(request->events)) {
		struct rawpmu_error again;

		perf_stop(counters);
		result = open_group(counters, request, beside_watchdog(set), &again) ? result : 0;
	}
	if (result)
		return result;

	counters->weak_lfence = false;
	counters->flags_known = RAWPMU_PREEMPTED | RAWPMU_TOO_LONG | RAWPMU_INVALID;
	counters->is_perf = true;
	if (perf_mixes_core_types(cpu))
		buffer_add_note(
			request->notes,
			"this kernel's perf does not tell the core types apart, so keep the "
			"thread on %s cores: on others its events may count something else",
			uarch_name(cpu->uarch));
	else if (cpu->hybrid)
		buffer_add_note(request->notes,
				"only %s cores are counted, and a span on another type is invalid",
				uarch_name(cpu->uarch));
	return 0;
}

const struct backend perf_backend = {
	.name = "perf",
	.start = perf_start,
	.stop = perf_stop,
};
