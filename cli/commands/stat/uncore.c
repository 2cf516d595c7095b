// SPDX-License-Identifier: MIT
#include "commands/stat/uncore.h"
#include "analysis/system/describe.h"
#include "commands/stat/events.h"
#include "commands/stat/perf.h"
#include "commands/stat/refer.h"
#include "os/memory.h"
#include "os/messages.h"
#include "probe/backends/perf_event.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* One PMU's counter for one socket, or for whatever else the PMU serves. */
struct uncore_counter {
	struct source *source;
	size_t index; /* among its kind's events */
	const struct system_part *part;
	int owner; /* the CPU on which the kernel starts, reads and stops it */
	int fd;
};

/* Which target reports for each of the CPUs that own a PMU. Most PMUs have the same owners. */
struct owners {
	const char *cpumask;
	struct cpu_mask cpus;
	struct source *source_of[MAX_CPUS];
};

/* The owner that shares most with @cpu, or ANY_CPU if the PMU serves another socket. */
static int nearest_owner(int cpu, const struct cpu_mask *owners)
{
	static const char *const ever_wider[] = { "topology/thread_siblings_list",
						  "cache/index3/shared_cpu_list",
						  "topology/die_cpus_list",
						  "topology/core_siblings_list" };

	for (size_t i = 0; i < ARRAY_SIZE(ever_wider); i++) {
		SCOPED_TEXT(path,
			    format_text("/sys/devices/system/cpu/cpu%d/%s", cpu, ever_wider[i]));
		struct cpu_mask sharers;

		mask_read(path, &sharers);
		CPU_AND_S(sizeof(sharers), sharers.sets, sharers.sets, owners->sets);
		if (mask_last(&sharers) != ANY_CPU)
			return mask_last(&sharers);
	}
	return ANY_CPU;
}

/* A thread's target stands for every socket. A CPU's stands for the PMUs that serve that CPU. */
static void find_owners(const struct stat_job *job, const char *cpumask, struct owners *owners)
{
	struct source *first = job->targets->source;
	struct cpu_mask unreported;

	if (owners->cpumask && !strcmp(owners->cpumask, cpumask))
		return;
	memset(owners, 0, sizeof(*owners));
	owners->cpumask = cpumask;
	mask_parse(cpumask, &owners->cpus);
	for (int cpu = 0; first->cpu == ANY_CPU && cpu < MAX_CPUS; cpu++)
		owners->source_of[cpu] = mask_has(&owners->cpus, cpu) ? first : NULL;
	for_each_item(target, job->targets, job->target_count)
		if (mask_has(&owners->cpus, target->source->cpu))
			owners->source_of[target->source->cpu] = target->source;
	unreported = owners->cpus;
	mask_remove_all(&unreported, &job->request->cpus);
	if (mask_last(&unreported) == ANY_CPU)
		return;
	for_each_item(target, job->targets, job->target_count) {
		int cpu = target->source->cpu;
		int owner = cpu == ANY_CPU ? ANY_CPU : nearest_owner(cpu, &owners->cpus);

		if (owner != ANY_CPU && !owners->source_of[owner])
			owners->source_of[owner] = target->source;
	}
}

static void add_event(struct stat_job *job, const struct core_kind *kind, size_t index,
		      struct owners *owners)
{
	const struct system_event *event = kind->events.events[index].system;

	for_each_item(target, job->targets, job->target_count)
		if (target->source->kind == kind)
			target->source->tallies[index].elsewhere = true;
	for_each_item(part, event->parts, event->part_count) {
		find_owners(job, part->cpumask ?: "", owners);
		for (int cpu = 0, last = mask_last(&owners->cpus); cpu <= last; cpu++) {
			struct uncore_counter counter = { owners->source_of[cpu], index, part, cpu,
							  -1 };

			if (!counter.source || counter.source->kind != kind)
				continue;
			counter.source->tallies[index].elsewhere = false;
			counter.source->tallies[index].pmus++;
			push(job->uncore, job->uncore_count, counter);
		}
	}
}

static const struct event *event_of(const struct uncore_counter *counter)
{
	return &counter->source->kind->events.events[counter->index];
}

static void require_counter(const struct stat_job *job, const struct event *event)
{
	for_each_item(counter, job->uncore, job->uncore_count)
		if (event_of(counter)->config == event->config)
			return;
	die(STATUS_USAGE, "%s serves none of the CPUs that are counted, but CPU %s", event->name,
	    event->system->parts->cpumask);
}

static bool lines_are_whole_sockets(const struct stat_request *request)
{
	struct cpu_mask unnamed = online_cpus();

	mask_remove_all(&unnamed, &request->cpus);
	return mask_last(&unnamed) == ANY_CPU &&
	       (request->grouping == BY_NOTHING || request->grouping == BY_SOCKET);
}

void add_uncore_counters(struct stat_job *job)
{
	struct owners *owners = allocate(1, sizeof(*owners));

	for_each_item(kind, job->counting.kinds, job->counting.kind_count)
		for (size_t i = 0; job->target_count && i < kind->events.count; i++)
			if (event_is_uncore(&kind->events.events[i]))
				add_event(job, kind, i, owners);
	free(owners);
	for_each_item(kind, job->counting.kinds, job->counting.kind_count)
		for_each_item(event, kind->events.events, kind->events.count)
			if (event_is_uncore(event) && job->request->grouping != BY_CPU)
				require_counter(job, event);
	if (job->uncore_count && job->request->cgroup_count)
		refer_to_perf("an uncore event cannot tell one cgroup from another");
	if (job->uncore_count && !lines_are_whole_sockets(job->request))
		buffer_add_note(&job->counting.notes,
				"an uncore event counts for every CPU and program that shares its "
				"unit, which is usually a whole socket");
}

void warn_of_interrupts(struct stat_job *job)
{
	struct cpu_mask isolated = { 0 }, ordinary;

	for_each_item(counter, job->uncore, job->uncore_count)
		mask_add(&isolated, counter->owner);
	ordinary = without_isolated(&isolated);
	mask_remove_all(&isolated, &ordinary);
	if (mask_last(&isolated) == ANY_CPU)
		return;
	SCOPED_TEXT(cpus, mask_text(&isolated));
	SCOPED_TEXT(
		warning,
		format_text("warning: the kernel will interrupt isolated CPU %s to start, read and "
			    "stop its uncore counters; -C with a CPU of another socket avoids "
			    "that\n",
			    cpus));

	fprintf(stderr, "# %s", warning);
	if (job->request->json || job->out != stderr)
		buffer_add(&job->counting.notes, "%s", warning);
}

static struct tally *tally_of(const struct uncore_counter *counter)
{
	return &counter->source->tallies[counter->index];
}

static void close_counter(struct uncore_counter *counter)
{
	if (counter->fd >= 0)
		close(counter->fd);
	counter->fd = -1;
	/* The next descriptor counts from zero. */
	counter->source->reported[counter->index] = (struct tally){ 0 };
}

/* A sum that lacks one of its counters would look right, so the whole event is given up. */
static void give_up_event(struct stat_job *job, const struct event *event,
			  const struct rawpmu_error *error)
{
	if (error->code == ENODEV || error->code == EINVAL)
		buffer_add_note(&job->counting.notes, NOT_COUNTED_BY_KERNEL, event->name);
	else if (event->system->is_named || asks_for_bandwidth(job->request))
		die(STATUS_UNMEASURED, "%s", error->text);
	else
		buffer_add_note(&job->counting.notes, "%s", error->text);
	for (size_t i = 0; i < job->uncore_count; i++) {
		if (event_of(&job->uncore[i])->config != event->config)
			continue;
		close_counter(&job->uncore[i]);
		tally_of(&job->uncore[i])->supported = false;
	}
}

void open_uncore_counters(struct stat_job *job)
{
	for_each_item(counter, job->uncore, job->uncore_count)
		tally_of(counter)->supported = true;
	for (size_t i = 0; i < job->uncore_count; i++) {
		struct uncore_counter *counter = &job->uncore[i];
		const struct event *event = event_of(counter);
		struct perf_event_attr attr;
		struct rawpmu_error error;

		if (!tally_of(counter)->supported)
			continue;
		describe_system_part(event, counter->part, &attr);
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.disabled = 1;
		counter->fd = perf_open(&attr, -1, counter->owner, -1, event->name, &error);
		if (counter->fd < 0)
			give_up_event(job, event, &error);
	}
}

void switch_uncore_counters(const struct stat_job *job, bool on)
{
	for_each_item(counter, job->uncore, job->uncore_count)
		if (counter->fd >= 0)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void read_uncore_counters(const struct stat_job *job)
{
	for_each_item(counter, job->uncore, job->uncore_count)
		if (counter->fd >= 0)
			tally_of(counter)->count = tally_of(counter)->enabled =
				tally_of(counter)->running = 0;
	for_each_item(counter, job->uncore, job->uncore_count) {
		struct tally *tally = tally_of(counter);
		struct {
			uint64_t count, enabled, running;
		} values;

		if (counter->fd < 0)
			continue;
		if (read(counter->fd, &values, sizeof(values)) != sizeof(values))
			die(STATUS_UNMEASURED, "%s lost its counter in %s", event_of(counter)->name,
			    counter->part->name);
		tally->count += (double)values.count;
		tally->enabled += (double)values.enabled;
		tally->running += (double)values.running;
	}
}

void close_uncore_counters(struct stat_job *job)
{
	for (size_t i = 0; i < job->uncore_count; i++)
		if (job->uncore[i].fd >= 0)
			close_counter(&job->uncore[i]);
}
