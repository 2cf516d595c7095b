// SPDX-License-Identifier: MIT
/* A pinned perf group that follows the thread. The probes find its counters in the mapped pages. */
#include "probe/backends/device.h"
#include "probe/backends/perf_event.h"
#include "probe/session/session.h"
#include "common/support/text.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static int open_member(struct session *s, unsigned int i, struct rawpmu_error *error)
{
	const struct event *event = &s->events.events[i];
	struct perf_event_attr attr;
	void *page;
	int fd;

	perf_describe(&s->catalog.cpu, event, &attr);
	attr.pinned = attr.disabled = !i;
	fd = perf_open(&attr, 0, -1, i ? s->fds[0] : -1, event->name, error);
	if (fd < 0)
		return fd;
	page = mmap(NULL, HOT_PAGE, PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		int code = errno;

		close(fd);
		return fail(error, code,
			    "cannot map perf's page (%s): raise kernel.perf_event_mlock_kb or "
			    "`ulimit -l`",
			    errno_text(code));
	}
	s->fds[s->fd_count++] = fd;
	s->hot->page[i] = s->pages[i] = page;
	if (!s->hot->page[i]->cap_user_rdpmc)
		return fail(error, EPERM, RDPMC_IS_OFF);
	s->masks[i] = width_mask(s->hot->page[i]->pmc_width);
	return 0;
}

/* A forked child has the descriptors too, so closing them would leave the group counting. */
static void perf_close(struct session *s)
{
	if (s->fd_count)
		ioctl(s->fds[0], PERF_EVENT_IOC_DISABLE, 0);
	while (s->fd_count) {
		munmap(s->pages[--s->fd_count], HOT_PAGE);
		close(s->fds[s->fd_count]);
	}
}

static int open_group(struct session *s, struct counter_set set, struct rawpmu_error *error)
{
	int result = assign_events(s, set, error);

	for (unsigned int i = 0; i < s->counters && !result; i++)
		result = open_member(s, i, error);
	if (result)
		return result;
	ioctl(s->fds[0], PERF_EVENT_IOC_ENABLE, 0);
	if (!s->hot->page[0]->index)
		return fail(error, EBUSY,
			    "CPU %d is busy: perf has no room there for all the events at "
			    "once. The NMI watchdog takes a counter, and a module session "
			    "takes them all; drop an event, or choose another CPU",
			    s->catalog.cpu.number);
	return 0;
}

static bool has_events_to_spare(const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].preset || list->events[i].optional)
			return true;
	return false;
}

static int perf_start(struct session *s, struct rawpmu_error *error)
{
	const struct cpu *cpu = &s->catalog.cpu;
	struct counter_set set = module_counters(cpu, true);
	struct rawpmu *hot = s->hot;
	int result = require_pmu(cpu, error);

	if (result)
		return result;
	if (!s->events.count)
		return fail(error, EINVAL, "it needs at least one event");
	perf_close(s);
	set.cycles_only = 0;
	set.no_kernel = !perf_may_count_kernel();
	result = open_group(s, set, error);
	if (result == -EBUSY && has_events_to_spare(&s->events)) {
		struct rawpmu_error again;

		perf_close(s);
		result = open_group(s, beside_watchdog(set), &again) ? result : 0;
	}
	if (result)
		return result;

	s->weak_lfence = false;
	hot->is_perf = true;
	hot->locks = 1; /* no sum of locks is odd, so the first span reads the indexes */
	hot->safe = cpu->hybrid && !(s->opts.flags & RAWPMU_OPT_ALL_COUNTERS) ?
			    cpu->common_gp | (uint64_t)cpu->common_fixed << 32 :
			    cpu->gp | (uint64_t)cpu->fixed << 32;
	if (cpu->hybrid)
		add_note(s, "only %s cores are counted, and a span on another type is invalid",
			 uarch_name(cpu->uarch));
	return 0;
}

const struct backend perf_backend = {
	.name = "perf",
	.flags_known = RAWPMU_PREEMPTED | RAWPMU_TOO_LONG | RAWPMU_INVALID,
	.open = perf_start,
	.close = perf_close,
};
