// SPDX-License-Identifier: MIT
#include "commands/stat/targets.h"
#include "commands/stat/check.h"
#include "commands/stat/events.h"
#include "commands/stat/module.h"
#include "commands/stat/places.h"
#include "commands/stat/uncore.h"
#include "common/events/list.h"
#include "common/placement/clash.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/file_limit.h"
#include "os/memory.h"
#include "os/messages.h"
#include "probe/backends/claim_notes.h"
#include "probe/backends/counters.h"
#include "probe/backends/device.h"

#include <dirent.h>

/* perf extends and rotates its own counters, so with no meter nothing is due for this long. */
#define IDLE_SECONDS 3600.0

/* The counters that perf can be expected to have for the target's events. */
static struct counter_set counters_of_perf(const struct target *target)
{
	struct counter_set all = module_counters(&target->source->kind->catalog.cpu, true), rest;

	all.cycles_only = 0;
	rest = beside_watchdog(all);
	/* An event such as ref-cycles has only one counter, which may be the watchdog's. */
	if (read_number_setting(0, "/proc/sys/kernel/nmi_watchdog") &&
	    place_events(target->hardware.events, target->hardware.count, &rest, EVENTS_MAX, NULL))
		return rest;
	return all;
}

static void assign_counters(struct stat_job *job, struct target *target)
{
	bool may_claim = target->source->cpu != ANY_CPU && !target->source->cgroup;
	const struct event *for_perf = may_claim ? event_that_needs_perf(target->source->kind) :
						   NULL;
	struct counter_set counters;
	struct rawpmu_error error;
	int rounds;

	if (for_perf)
		buffer_add_note(&job->counting.notes, "module passed over: only perf counts %s",
				for_perf->name);
	else if (may_claim)
		target->claimed = claim_cpu(target, &job->counting.notes);
	counters = target->claimed ? device_counters(&target->claimed->claim) :
				     counters_of_perf(target);
	rounds = place_or_explain(&target->hardware, &counters, EVENTS_MAX, target->assignments,
				  &error);
	if (rounds < 0 && target->claimed)
		name_missing_counters(&target->source->kind->catalog.cpu, &target->claimed->claim,
				      true, &error);
	if (rounds < 0)
		die_of(&error);
	target->source->rounds = rounds;
	if (target->claimed) {
		check_claimed_counters(job, target);
		prepare_meter(target, &job->counting);
		job->used_module = true;
	}
}

static void add_hardware_events(struct stat_job *job, struct target *target)
{
	const struct core_kind *kind = target->source->kind;
	struct rawpmu_error error;

	target->indexes = allocate(kind->events.count, sizeof(*target->indexes));
	target->assignments = allocate(kind->events.count, sizeof(*target->assignments));
	for (size_t i = 0; i < kind->events.count; i++) {
		const struct event *event = &kind->events.events[i];

		if (event->config & CONFIG_SOFTWARE)
			continue;
		if (require_pmu(&kind->catalog.cpu, &error)) {
			buffer_add_note(&job->counting.notes, "%s", error.text);
			return;
		}
		if (event_is_hardware(event)) {
			target->indexes[target->hardware.count] = i;
			push(target->hardware.events, target->hardware.count, *event);
		}
	}
	if (target->hardware.count)
		assign_counters(job, target);
}

/* The target counts nothing yet. The pointer is valid until the next one is added. */
static struct target *add_target(struct stat_job *job, struct core_kind *kind, int cpu,
				 pid_t thread)
{
	struct target target = { .thread = thread,
				 .fds = allocate(kind->events.count, sizeof(*target.fds)),
				 .stopwatch = -1 };
	struct rawpmu_error error;

	if (counting_add_source(&job->counting, kind, cpu, &target.source, &error))
		die_of(&error);
	for (size_t i = 0; i < kind->events.count; i++)
		target.fds[i] = -1;
	push(job->targets, job->target_count, target);
	return &job->targets[job->target_count - 1];
}

static void add_cpu(struct stat_job *job, const struct cpu *cpu, const char *cgroup)
{
	struct target *target = add_target(job, kind_of(&job->counting, cpu), cpu->number, -1);

	label_cpu(target->source, job->request);
	target->source->cgroup = cgroup;
	target->counts_software = job->request->of_cpus;
	add_hardware_events(job, target);
}

/* A thread may run on any type of core, so it has a target for each. */
static void add_thread(struct stat_job *job, pid_t thread)
{
	/* Naming two threads of one process as processes must not count it twice. */
	for (size_t i = 0; job->request->task_count > 1 && i < job->target_count; i++)
		if (job->targets[i].thread == thread)
			return;
	for (size_t k = 0; k < job->counting.kind_count; k++) {
		struct target *target = add_target(job, &job->counting.kinds[k], ANY_CPU, thread);

		label_thread(target->source, job->request, thread);
		target->counts_software = k == 0;
		if (job->request->pin == ANY_CPU)
			add_hardware_events(job, target);
	}
}

static void add_task(struct stat_job *job, pid_t pid)
{
	char *path = format_text("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	uint64_t thread;

	if (!threads)
		die(STATUS_USAGE, "there is no %s %d",
		    job->request->of_threads ? "thread" : "process", pid);
	for (struct dirent *entry; (entry = readdir(threads));)
		if (parse_unsigned(entry->d_name, 10, &thread) &&
		    (!job->request->of_threads || (pid_t)thread == pid))
			add_thread(job, (pid_t)thread);
	closedir(threads);
	free(path);
}

void add_targets(struct stat_job *job, const struct host *host)
{
	const struct stat_request *request = job->request;

	if (request->of_cpus || request->task_count ||
	    job->counting.kinds->events.count > EVENTS_MAX)
		allow_many_files();
	for (size_t i = 0; i < MAX(request->cgroup_count, 1); i++)
		for_each_item(cpu, host->cpus, host->count)
			if (cpu->number == request->pin || mask_has(&request->cpus, cpu->number))
				add_cpu(job, cpu, request->cgroups ? request->cgroups[i] : NULL);
	for (size_t i = 0; i < request->task_count; i++)
		add_task(job, request->tasks[i]);
	if (!request->of_cpus && !request->task_count)
		add_thread(job, 0);
	add_uncore_counters(job);
	if (job->uncore_count)
		allow_many_files();
}

void free_targets(struct stat_job *job)
{
	for (size_t i = 0; i < job->target_count; i++) {
		struct target *target = &job->targets[i];

		release_cpu(target->claimed);
		event_list_free(&target->hardware);
		free(target->indexes);
		free(target->assignments);
		free(target->fds);
	}
	free(job->targets);
	free(job->uncore);
	system_free(&job->system);
}

static struct meter *running_meter(const struct target *target)
{
	return target->claimed && target->claimed->counting ? &target->claimed->meter : NULL;
}

static void switch_target(const struct stat_job *job, const struct target *target, bool on)
{
	struct rawpmu_error error;

	/* With --exact, another type of core may need more rounds than this one. */
	if (target->claimed && job->round < (int)target->source->rounds) {
		struct meter *meter = &target->claimed->meter;
		unsigned int round = MAX(job->round, 0);

		/* Each enable takes the next round, or short ones would all go to the first. */
		if (job->round == EVERY_ROUND && job->request->control)
			round = (meter->round + 1) % target->source->rounds;
		if (!on)
			meter_read(meter);
		else if (meter_start(meter, round, &error))
			die_of(&error);
		target->claimed->counting = on;
	}
	switch_perf_events(target, on);
}

void start_targets(struct stat_job *job, pid_t child, int round)
{
	job->round = round;
	/* Opening is slow, so it is all done before anything counts. */
	for (size_t i = 0; i < job->target_count; i++)
		open_perf_events(job, &job->targets[i], child, round);
	if (round == EVERY_ROUND || round == 0)
		open_uncore_counters(job);
	if (!job->perf_checked)
		check_perf_counters(job);
	job->perf_checked = true;
	for_each_item(target, job->targets, job->target_count)
		if (!job->request->delay_ms && !starts_at_exec(job, target))
			switch_target(job, target, true);
	/* Last on and first read, since a rate divides their counts by the elapsed time. */
	if (!job->request->delay_ms)
		switch_uncore_counters(job, true);
}

void switch_targets(struct stat_job *job, bool on)
{
	for_each_item(target, job->targets, job->target_count)
		switch_target(job, target, on);
	switch_uncore_counters(job, on);
}

static double shortest_period(const struct stat_job *job)
{
	double shortest = IDLE_SECONDS;

	for_each_item(target, job->targets, job->target_count)
		if (running_meter(target))
			shortest = MIN(shortest, meter_period(running_meter(target)));
	return shortest;
}

double read_targets(struct stat_job *job)
{
	read_uncore_counters(job);
	for (size_t i = 0; i < job->target_count; i++) {
		struct target *target = &job->targets[i];

		if (running_meter(target))
			meter_read(running_meter(target));
		read_perf_events(&job->counting, target);
	}
	return shortest_period(job);
}

/* Reading a perf event interrupts its CPU, so those are left until their values are wanted. */
double rotate_targets(struct stat_job *job)
{
	struct rawpmu_error error;

	for_each_item(target, job->targets, job->target_count)
		if (running_meter(target) && meter_rotate(running_meter(target), &error))
			die_of(&error);
	return shortest_period(job);
}

void stop_targets(struct stat_job *job)
{
	for (size_t i = 0; i < job->target_count; i++) {
		if (job->targets[i].claimed)
			job->targets[i].claimed->counting = false;
		close_perf_events(&job->targets[i]);
	}
	close_uncore_counters(job);
}
