// SPDX-License-Identifier: MIT
#include "commands/stat/perf.h"
#include "analysis/system/describe.h"
#include "commands/stat/cgroup.h"
#include "common/events/rules.h"
#include "common/support/array.h"
#include "os/messages.h"
#include "probe/backends/perf_event.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The descriptor that leads the group of event @index, or -1 if that event is to lead. */
static int group_leader(const struct target *target, size_t index)
{
	const struct event *events = target->source->kind->events.events;

	if (!events[index].group || !event_is_hardware(&events[index]))
		return -1;
	for (size_t i = 0; i < index; i++)
		if (events[i].group == events[index].group && target->fds[i] >= 0 &&
		    event_is_hardware(&events[i]))
			return target->fds[i];
	return -1;
}

static void note_refusal_or_die(const struct target *target, const struct event *event,
				const struct rawpmu_error *error, struct buffer *notes)
{
	if (error->code == ESRCH) /* The thread has ended since it was listed. */
		return;
	if (event->system && (error->code == ENODEV || error->code == EINVAL))
		buffer_add_note(notes, NOT_COUNTED_BY_KERNEL, event->name);
	else if (event->system && !event->system->is_named)
		buffer_add_note(notes, "%s", error->text);
	else if (error->code == ENODEV)
		buffer_add_note(notes, "no PMU: the kernel's perf driver has no counters here");
	/* A user in the rawpmu group may count a CPU with the module, but not with perf. */
	else if (target->claimed && status_of(error) == STATUS_UNMEASURED)
		buffer_add_note(notes, "no permission for perf's software events: see "
				       "kernel.perf_event_paranoid");
	else
		die(STATUS_UNMEASURED, "%s", error->text);
}

static bool kernel_has_encoding(const struct event *event)
{
	struct perf_event_attr attr;
	struct rawpmu_error error;
	int fd;

	describe_system_part(event, event->system->parts, &attr);
	attr.disabled = 1;
	fd = perf_open(&attr, 0, ANY_CPU, -1, event->name, &error);
	return fd >= 0 ? !close(fd) : error.code != ENODEV && error.code != EINVAL;
}

const struct event *event_that_needs_perf(const struct core_kind *kind)
{
	for_each_item(event, kind->events.events, kind->events.count)
		if (event->system ? event_is_of_core_type(event) && kernel_has_encoding(event) :
				    event_is_hardware(event) &&
					    event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST |
								MODIFIER_PINNED))
			return event;
	return NULL;
}

bool starts_at_exec(const struct stat_job *job, const struct target *target)
{
	return !target->thread && !job->request->delay_ms;
}

static void open_event(struct stat_job *job, struct target *target, size_t index, pid_t child)
{
	struct source *source = target->source;
	const struct event *event = &source->kind->events.events[index];
	int leader = group_leader(target, index);
	struct perf_event_attr attr;
	struct rawpmu_error error;

	if (event->needs_module) {
		buffer_add_note(&job->counting.notes, "%s " NEEDS_MODULE ": use --pin or -C",
				event->name);
		return;
	}
	if (event->system)
		describe_system_part(event, event->system->parts, &attr);
	else
		perf_describe(&source->kind->catalog.cpu, event, &attr);
	describe_modifiers(event, leader < 0, &attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = leader < 0;
	attr.inherit = source->cpu == ANY_CPU && !job->request->no_inherit;
	attr.enable_on_exec = starts_at_exec(job, target) && leader < 0;
	if (source->cgroup)
		target->fds[index] =
			perf_open_in_cgroup(&attr, source, leader, event->name, &error);
	else
		target->fds[index] = perf_open(&attr, target->thread ?: child, source->cpu, leader,
					       event->name, &error);
	if (target->fds[index] < 0) {
		note_refusal_or_die(target, event, &error, &job->counting.notes);
		return;
	}
	source->tallies[index].supported = true;
	job->used_perf |= event_is_hardware(event);
}

/*
 * When a child exits, perf may drop the time for which its event had last been waiting for a
 * counter, and so overstate the coverage. The stopwatch is a software event, which never waits. It
 * is opened and enabled last, and read first, so that it never has more time than the others
 * should.
 */
static void open_stopwatch(const struct stat_job *job, struct target *target, pid_t child)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
					.disabled = 1,
					.inherit = !job->request->no_inherit,
					.exclude_kernel = 1,
					.enable_on_exec = starts_at_exec(job, target) };
	struct rawpmu_error error;

	target->stopwatch = perf_open(&attr, target->thread ?: child, ANY_CPU, -1, "time", &error);
	if (target->stopwatch < 0 && error.code != ESRCH && error.code != ENODEV)
		die(STATUS_UNMEASURED, "%s", error.text);
}

/* In user mode alone, switches and migrations would read 0, which is not the same as unknown. */
static bool is_hidden_by_modes(const struct event *event)
{
	return !(event->modes & MODE_KERNEL) &&
	       (event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		event->config == (CONFIG_SOFTWARE | SOFTWARE_CGROUP_SWITCHES) ||
		event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_CPU_MIGRATIONS));
}

static void open_software_events(struct stat_job *job, struct target *target, pid_t child)
{
	const struct event_list *events = &target->source->kind->events;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (!(event->config & CONFIG_SOFTWARE) || event_is_uncore(event) ||
		    event_is_time(event) ||
		    !(target->counts_software ||
		      (event_is_of_core_type(event) && target->thread >= 0)))
			continue;
		if (is_hidden_by_modes(event))
			buffer_add_note(&job->counting.notes,
					"switches and migrations happen in kernel mode, which is "
					"not being counted");
		else
			open_event(job, target, i, child);
	}
}

void open_perf_events(struct stat_job *job, struct target *target, pid_t child, int round)
{
	if (round == EVERY_ROUND || round == 0)
		open_software_events(job, target, child);
	for (size_t i = 0; !target->claimed && i < target->hardware.count; i++)
		if (round == EVERY_ROUND || round == (int)target->assignments[i].round)
			open_event(job, target, target->indexes[i], child);
	if (target->source->cpu == ANY_CPU && target->hardware.count)
		open_stopwatch(job, target, child);
}

void switch_perf_events(const struct target *target, bool on)
{
	if (!on && target->stopwatch >= 0)
		ioctl(target->stopwatch, PERF_EVENT_IOC_DISABLE, 0);
	for (size_t i = 0; i < target->source->kind->events.count; i++)
		if (target->fds[i] >= 0)
			ioctl(target->fds[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	if (on && target->stopwatch >= 0)
		ioctl(target->stopwatch, PERF_EVENT_IOC_ENABLE, 0);
}

/* Before Linux 6.2 software events have a clock of their own, which drifts at each switch. */
static bool events_share_a_clock(void)
{
	struct utsname host;

	return !uname(&host) && strverscmp(host.release, "6.2") >= 0;
}

/* The nanoseconds for which the thread ran, or 0. A clock that drifts is used only if needed. */
static double read_stopwatch(const struct counting *counting, const struct target *target)
{
	bool events_waited = counting->claim_seen || counting->kind_count > 1 ||
			     (target->source->rounds > 1 && !counting->exact);
	struct {
		uint64_t count, enabled;
	} values;

	if (target->stopwatch < 0 || !(events_waited || events_share_a_clock()) ||
	    read(target->stopwatch, &values, sizeof(values)) != sizeof(values))
		return 0;
	return (double)values.enabled;
}

void read_perf_events(struct counting *counting, struct target *target)
{
	const struct event_list *events = &target->source->kind->events;
	double ran = read_stopwatch(counting, target);

	for (size_t i = 0; i < events->count; i++) {
		struct tally *tally = &target->source->tallies[i];
		struct {
			uint64_t count, enabled, running;
		} values;

		if (target->fds[i] < 0)
			continue;
		/* A pinned event that once lacked a counter reads as the end of a file. */
		if (read(target->fds[i], &values, sizeof(values)) != sizeof(values)) {
			buffer_add_note(&counting->notes,
					"%s is pinned, and there was no counter for it",
					events->events[i].name);
			tally->enabled++;
			continue;
		}
		tally->count = (double)values.count;
		tally->enabled = (double)values.enabled;
		tally->running = (double)values.running;
		if (event_is_hardware(&events->events[i]))
			tally->enabled = MAX(tally->enabled, ran);
	}
}

void close_perf_events(struct target *target)
{
	if (target->stopwatch >= 0)
		close(target->stopwatch);
	target->stopwatch = -1;
	for (size_t i = 0; i < target->source->kind->events.count; i++) {
		if (target->fds[i] < 0)
			continue;
		close(target->fds[i]);
		target->fds[i] = -1;
		/* The next descriptor counts from zero. */
		target->source->reported[i] = (struct tally){ 0 };
	}
}
