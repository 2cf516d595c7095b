// SPDX-License-Identifier: MIT
/* From tallies to the figures of each group of CPUs, over the runs. */
#include "commands/stat/stat.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <math.h>

#define WHOLE 0.999
#define THIN 0.5

static long topology(int cpu, const char *what)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, what);
	return read_number_setting(0, path);
}

/* As perf names them. */
static struct group group_for(const struct stat_job *job, const struct target *t)
{
	struct group group = { .kind = t->kind };

	if (job->grouping == BY_CPU)
		snprintf(group.label, sizeof(group.label), "CPU%d", t->cpu);
	else if (job->grouping == BY_SOCKET)
		snprintf(group.label, sizeof(group.label), "S%d",
			 (int)topology(t->cpu, "physical_package_id"));
	else if (job->grouping == BY_CORE)
		snprintf(group.label, sizeof(group.label), "S%d-D%d-C%d",
			 (int)topology(t->cpu, "physical_package_id"),
			 (int)MAX(topology(t->cpu, "die_id"), 0), (int)topology(t->cpu, "core_id"));
	return group;
}

struct results new_results(struct stat_job *job, const char *subject)
{
	struct results results = { .subject = subject };

	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		struct group group = group_for(job, t);

		for (t->group = 0; t->group < results.count; t->group++)
			if (results.groups[t->group].kind == t->kind &&
			    !strcmp(results.groups[t->group].label, group.label))
				break;
		if (t->group == results.count) {
			group.figures = allocate(t->kind->events.count, sizeof(*group.figures));
			push(results.groups, results.count, group);
		}
		results.groups[t->group].cpus += t->cpu != ANY_CPU;
	}
	return results;
}

void free_results(struct results *results)
{
	for (size_t i = 0; i < results->count; i++)
		free(results->groups[i].figures);
	free(results->groups);
}

void add_value(struct figure *figure, double value)
{
	double before = figure->runs ? value - figure->sum / figure->runs : 0;

	figure->sum += value;
	figure->runs++;
	figure->squares += before * (value - figure->sum / figure->runs);
}

/*
 * Scaling assumes that the time not counted was like the rest, which holds for multiplexing. It
 * does not hold for time on a claimed CPU or on another type of core, so that is left out and
 * reported.
 */
static bool may_scale(const struct stat_job *job, const struct target *t)
{
	bool elsewhere = t->cpu == ANY_CPU && (job->claim_seen || job->kind_count > 1);

	return !t->lost && !t->late && !job->exact && (t->passes > 1 || !elsewhere);
}

/* @explained: the module has said why already. */
static void note_gap(struct stat_job *job, const struct figure *run, bool explained)
{
	if (!run->enabled || run->running >= WHOLE * run->enabled)
		return;
	if (run->scaled)
		add_note(job,
			 "events were multiplexed, and are scaled up from the share of the time "
			 "that is shown; --exact reruns instead");
	if (run->scaled && run->running < THIN * run->enabled)
		add_note(job,
			 "warning: some events were counted for under 50%% of the time, and are "
			 "rough estimates");
	if (job->claim_seen && !job->of_cpus && job->pin == ANY_CPU)
		add_note(job,
			 "any time on a CPU that a rawpmu session had claimed was not counted; %s",
			 run->scaled ? "the scaling takes that time to be like the rest" :
				       "the counts cover only the share that is shown");
	else if (!run->scaled && !explained)
		add_note(job,
			 "some time was not counted, on another type of core or with the counters "
			 "in other use; the counts cover only the share that is shown");
}

static void add_event(struct stat_job *job, struct results *results, size_t g, size_t i)
{
	struct figure *figure = &results->groups[g].figures[i], run = { 0 };
	bool explained = false, starved = false;

	for (struct target *t = job->targets; t < job->targets + job->target_count; t++) {
		const struct tally *now = &t->tallies[i], *before = &t->reported[i];
		double enabled, running;

		if (t->group != g)
			continue;
		enabled = now->enabled - before->enabled;
		running = now->running - before->running;
		run.supported |= now->supported;
		run.scaled |= running < enabled && may_scale(job, t);
		run.sum += (now->count - before->count) *
			   (running && may_scale(job, t) ? enabled / running : 1);
		run.enabled += enabled;
		run.running += running;
		starved |= enabled && !running && t->cpu != ANY_CPU;
		explained |= t->lost || t->late;
		t->reported[i] = *now;
	}
	if (starved && run.running)
		add_note(job, "warning: an event never got a counter on some CPUs, which its total "
			      "leaves out; -A shows them");
	note_gap(job, &run, explained);
	figure->supported |= run.supported;
	figure->scaled |= run.scaled;
	figure->enabled += run.enabled;
	figure->running += run.running;
	/* A task that never ran has truly counted nothing. */
	if (run.running || (run.supported && !run.enabled))
		add_value(figure, run.sum);
}

void add_run(struct stat_job *job, struct results *results, double elapsed)
{
	for (size_t g = 0; g < results->count; g++)
		for (size_t i = 0; i < results->groups[g].kind->events.count; i++)
			add_event(job, results, g, i);
	add_value(&results->elapsed, elapsed);
}

double mean_of(const struct figure *figure)
{
	return figure->runs ? figure->sum / figure->runs : NAN;
}

double error_of(const struct figure *figure)
{
	return figure->runs > 1 ? sqrt(figure->squares / (figure->runs - 1) / figure->runs) : NAN;
}

double coverage_of(const struct figure *figure)
{
	return figure->enabled	 ? MIN(figure->running / figure->enabled, 1) :
	       figure->supported ? 1 :
				   NAN;
}

double group_metric(const struct results *results, const struct group *group,
		    const struct metric *metric, struct rawpmu_error *reason)
{
	const struct event_list *events = &group->kind->events;
	double counts[EVENTS_MAX];

	for (size_t i = 0; i < events->count; i++)
		counts[i] = mean_of(&group->figures[i]);
	return metric_evaluate(metric,
			       &(struct readings){ events->events, counts, events->count,
						   mean_of(&results->elapsed), NAN },
			       reason);
}

double named_metric(const struct results *results, const struct group *group, const char *name)
{
	const struct metric_list *lists[] = { &group->kind->implied, &group->kind->metrics };

	for (size_t l = 0; l < ARRAY_SIZE(lists); l++)
		for (size_t i = 0; i < lists[l]->count; i++)
			if (is_listed(name, ',', lists[l]->metrics[i].name))
				return group_metric(results, group, &lists[l]->metrics[i], NULL);
	return NAN;
}

double cpus_utilised(const struct results *results, const struct group *group)
{
	for (size_t i = 0; i < group->kind->events.count; i++)
		if (is_clock(&group->kind->events.events[i]))
			return mean_of(&group->figures[i]) / 1e9 / mean_of(&results->elapsed);
	return NAN;
}
