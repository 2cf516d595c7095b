// SPDX-License-Identifier: MIT
#include "analysis/count/totals.h"
#include "analysis/system/system.h"
#include "common/events/rules.h"
#include "common/metrics/evaluate.h"
#include "common/support/array.h"

#include <math.h>

#define FULL_COVERAGE 0.999
#define THIN_COVERAGE 0.5

/* One event in one run, summed over a group's sources. */
struct run_sum {
	struct tally tally;
	bool scaled;
	bool starved; /* On some CPU it never had a counter. */
	bool is_here; /* Some source does not leave the event to another. */
	bool gap_noted; /* A meter has said already why some time was not counted. */
};

/* Returns group_count if the source is the first of its group. */
static size_t find_group(const struct run_totals *totals, const struct source *source)
{
	for (size_t g = 0; g < totals->group_count; g++)
		if (totals->groups[g].kind == source->kind &&
		    totals->groups[g].cgroup == source->cgroup &&
		    !strcmp(totals->groups[g].label, source->label))
			return g;
	return totals->group_count;
}

static bool add_group(struct run_totals *totals, const struct source *source)
{
	struct source_group group = {
		.kind = source->kind,
		.label = source->label,
		.cgroup = source->cgroup,
		.figures = calloc(MAX(source->kind->events.count, 1), sizeof(*group.figures)),
	};

	if (group.figures && array_push(totals->groups, totals->group_count, group))
		return true;
	free(group.figures);
	return false;
}

int run_totals_init(struct run_totals *totals, struct counting *counting,
		    struct rawpmu_error *error)
{
	*totals = (struct run_totals){ .counting = counting };
	totals->group_of = calloc(MAX(counting->source_count, 1), sizeof(*totals->group_of));
	if (!totals->group_of)
		return out_of_memory(error);
	for (size_t s = 0; s < counting->source_count; s++) {
		const struct source *source = counting->sources[s];
		size_t g = find_group(totals, source);

		if (g == totals->group_count && !add_group(totals, source))
			return out_of_memory(error);
		totals->group_of[s] = g;
		totals->groups[g].cpus += source->cpu >= 0;
	}
	return 0;
}

void run_totals_free(struct run_totals *totals)
{
	for (size_t g = 0; g < totals->group_count; g++)
		free(totals->groups[g].figures);
	free(totals->groups);
	free(totals->group_of);
}

/*
 * Scaling assumes that the time not counted was like the rest, which holds for multiplexing. It
 * does not hold for a thread's time on a claimed CPU or on another type of core, so that time is
 * left out and reported, unless the thread's events are multiplexed as well.
 */
static bool may_scale(const struct counting *counting, const struct source *source, size_t event)
{
	bool ran_elsewhere = source->cpu < 0 && (counting->claim_seen || counting->kind_count > 1);

	if (event_is_uncore(&source->kind->events.events[event]))
		return !counting->unscaled;
	if (source->lost || source->late || counting->exact || counting->unscaled)
		return false;
	return source->rounds > 1 || !ran_elsewhere;
}

static void add_source(const struct counting *counting, struct source *source, size_t event,
		       struct run_sum *sum)
{
	const struct tally *now = &source->tallies[event], *before = &source->reported[event];
	double enabled = now->enabled - before->enabled, running = now->running - before->running;
	bool scales = may_scale(counting, source, event);

	sum->tally.count +=
		(now->count - before->count) * (scales && running ? enabled / running : 1);
	sum->tally.enabled += enabled;
	sum->tally.running += running;
	sum->tally.supported |= now->supported;
	sum->tally.pmus += now->pmus;
	sum->is_here |= !now->elsewhere;
	sum->scaled |= scales && running < enabled;
	sum->starved |= enabled && !running && source->cpu >= 0;
	sum->gap_noted |= source->lost || source->late;
	source->reported[event] = *now;
}

/* Says why an event was not counted for all of its time, and what was done about it. */
static void note_gaps(struct counting *counting, const struct run_sum *sum)
{
	double enabled = sum->tally.enabled, running = sum->tally.running;
	struct buffer *notes = &counting->notes;

	if (sum->starved && running)
		buffer_add_note(notes, "warning: an event never got a counter on some CPUs, which "
				       "its total leaves out; -A shows them");
	if (!enabled || running >= FULL_COVERAGE * enabled)
		return;
	if (sum->scaled)
		buffer_add_note(notes, "events were multiplexed, and are scaled up from the share "
				       "of the time that is shown; --exact reruns instead");
	if (sum->scaled && running < THIN_COVERAGE * enabled)
		buffer_add_note(notes, "warning: some events were counted for under 50%% of the "
				       "time, and are rough estimates");
	if (counting->claim_seen && !counting->of_cpus && !counting->pinned)
		buffer_add_note(
			notes,
			"any time on a CPU that a rawpmu session had claimed was not counted; %s",
			sum->scaled ? "the scaling takes that time to be like the rest" :
				      "the counts cover only the share that is shown");
	else if (!sum->scaled && !sum->gap_noted)
		buffer_add_note(notes, "some time was not counted, on another type of core or with "
				       "the counters in other use; the counts cover only the "
				       "share that is shown");
}

/* The tallies hold the whole run, so an event that is quiet for one interval gets no note. */
static void note_doubtful_zero(struct counting *counting, const struct source *source, size_t index)
{
	const struct event *event = &source->kind->events.events[index];
	const struct tally *tally = &source->tallies[index];
	const struct cpu *cpu = &source->kind->catalog.cpu;

	if (event_is_hardware(event) && tally->running && !tally->count &&
	    (!tally->checked || may_filter_events(cpu)))
		buffer_add_note(&counting->notes, "%s counted nothing%s, and %s", event->name,
				counting->of_cpus ? " on a CPU" : "", doubt_about_zero(cpu));
}

static void add_event(struct run_totals *totals, size_t group, size_t event)
{
	struct figure *figure = &totals->groups[group].figures[event];
	struct counting *counting = totals->counting;
	struct run_sum sum = { 0 };

	for (size_t s = 0; s < counting->source_count; s++) {
		if (totals->group_of[s] != group)
			continue;
		add_source(counting, counting->sources[s], event, &sum);
		note_doubtful_zero(counting, counting->sources[s], event);
	}
	note_gaps(counting, &sum);
	figure->supported |= sum.tally.supported;
	figure->scaled |= sum.scaled;
	figure->elsewhere = !sum.is_here;
	figure->cpus = sum.tally.pmus;
	figure->enabled += sum.tally.enabled;
	figure->running += sum.tally.running;
	/* An event that never had a counter is unknown, but a task that never ran counted 0. */
	if (sum.tally.running ||
	    (sum.tally.supported && !sum.tally.enabled && !counting->stayed_off))
		figure_add(figure, sum.tally.count);
}

/* The times are in seconds, and the figure of an event that stands for one in nanoseconds. */
static void copy_time(struct run_totals *totals, size_t group, size_t event)
{
	enum system_source source = totals->groups[group].kind->events.events[event].system->source;
	const struct figure *time = source == FROM_ELAPSED_TIME ? &totals->elapsed :
				    source == FROM_USER_TIME	? &totals->user :
								  &totals->system;

	totals->groups[group].figures[event] =
		(struct figure){ .sum = 1e9 * time->sum,
				 .squares = 1e18 * time->squares,
				 .runs = time->runs,
				 .enabled = 1e9 * totals->elapsed.sum,
				 .running = time->runs ? 1e9 * totals->elapsed.sum : 0,
				 .supported = true,
				 .elsewhere = group,
				 .cpus = 1 };
	if (!time->runs)
		buffer_add_note(&totals->counting->notes,
				"user_time and system_time are known only for a whole command; "
				"task-clock gives their sum");
}

void run_totals_add(struct run_totals *totals, double elapsed)
{
	figure_add(&totals->elapsed, elapsed);
	for (size_t g = 0; g < totals->group_count; g++) {
		const struct event_list *events = &totals->groups[g].kind->events;

		for (size_t i = 0; i < events->count; i++)
			if (event_is_time(&events->events[i]))
				copy_time(totals, g, i);
			else
				add_event(totals, g, i);
	}
}

bool group_has_metric(const struct source_group *group, const struct metric *metric)
{
	const struct event_list *events = &group->kind->events;
	int positions[EVENTS_MAX];

	if (metric_match(metric, events->events, events->count, positions, NULL))
		return true;
	for (size_t i = 0; i < metric->inputs.count; i++)
		if (group->figures[positions[i]].elsewhere)
			return false;
	return true;
}

double group_metric(const struct run_totals *totals, const struct source_group *group,
		    const struct metric *metric, struct rawpmu_error *reason)
{
	const struct event_list *events = &group->kind->events;
	double *counts = calloc(MAX(events->count, 1), sizeof(*counts)), value;
	struct readings readings = { .events = events->events,
				     .counts = counts,
				     .count = events->count,
				     .seconds = figure_mean(&totals->elapsed),
				     .ticks = NAN };

	if (!counts) {
		set_error(reason, ENOMEM, "out of memory");
		return NAN;
	}
	/* A formula takes a system event in its unit, such as joules. */
	for (size_t i = 0; i < events->count; i++)
		counts[i] = figure_mean(&group->figures[i]) *
			    (events->events[i].system ? event_scale(&events->events[i]) : 1);
	value = metric_evaluate(metric, &readings, reason);
	free(counts);
	return value;
}

double cpus_utilised(const struct run_totals *totals, const struct source_group *group)
{
	for (size_t i = 0; i < group->kind->events.count; i++)
		if (event_is_clock(&group->kind->events.events[i]))
			return figure_mean(&group->figures[i]) / 1e9 /
			       figure_mean(&totals->elapsed);
	return NAN;
}
