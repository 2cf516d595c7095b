// SPDX-License-Identifier: MIT
#include "analysis/count/hint.h"
#include "analysis/stats/costs.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>

/* A candidate is named if it takes this share of the time, and so many times the next one's. */
#define LARGE_SHARE 0.25
#define WELL_AHEAD 1.5

#define OVERLAPPING_IPC 2 /* From this IPC up, misses are being overlapped with work. */
#define COMPUTE_BOUND_IPC 2.5
#define COMPUTE_BOUND_RETIRING 0.5
#define LEAST_BUSY_SHARE 0.3
#define LEAST_STANDARD_ERRORS 3 /* by which a program must be ready more often than it runs */

/* Less than any of these is too little to judge by. */
#define LEAST_COUNT 1e6
#define LEAST_COVERAGE 0.2
#define LEAST_SECONDS 0.05

static const struct candidate {
	struct hint hint;
	const char *topdown; /* the metric for its share of the slots, by each vendor's name */
	const char *mpki, *events; /* failing that, the metric for its events, and their name */
	enum costly_event cost;
} candidates[] = {
	{ .hint = { "memory-bound", "rawpmu profile -e cycles,cache-misses" },
	  .topdown = "tma_memory_bound,backend_bound_memory,backend_bound_by_memory",
	  .mpki = "cache-mpki",
	  .events = "cache misses",
	  .cost = COST_CACHE_MISS },
	{ .hint = { "mispredicting", "rawpmu profile -e cycles,branch-misses" },
	  .topdown = "tma_bad_speculation,bad_speculation",
	  .mpki = "branch-mpki",
	  .events = "mispredictions",
	  .cost = COST_MISPREDICTION },
	{ .hint = { "front-end-bound", "rawpmu profile -e cycles,L1-icache-load-misses" },
	  .topdown = "tma_frontend_bound,frontend_bound",
	  .mpki = "icache-mpki",
	  .events = "instruction cache misses",
	  .cost = COST_L1_CODE_MISS },
};

static const struct hint no_hint;
static const struct hint compute_bound = { "compute-bound", "rawpmu profile -e cycles" };
static const struct hint not_cpu_bound = { "not CPU-bound", "perf trace -s" };
static const struct hint waiting = { "waiting for a CPU", "perf sched record" };
static const struct hint off_cpu = { "off the CPU", "perf sched record" };

/* The evidence for one candidate. What was not measured is NaN. */
struct weight {
	const struct candidate *candidate;
	double slots, mpki;
	double share; /* of the time, from whichever of those is known; otherwise 0 */
};

/* The group's first metric that has one of the comma-separated @names, or NaN. */
static double named_metric(const struct run_totals *totals, const struct source_group *group,
			   const char *names)
{
	const struct metric_list *lists[] = { &group->kind->implied, &group->kind->metrics };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for_each_item(metric, lists[i]->metrics, lists[i]->count)
			if (is_listed(names, ',', metric->name))
				return group_metric(totals, group, metric, NULL);
	return NAN;
}

static struct weight weigh(const struct run_totals *totals, const struct source_group *group,
			   const struct candidate *candidate, double ipc)
{
	double slots = named_metric(totals, group, candidate->topdown);
	double mpki = named_metric(totals, group, candidate->mpki);
	double share = isnan(slots) ? mpki / 1000 * ipc * event_costs[candidate->cost].usual :
				      slots;

	return (struct weight){ candidate, slots, mpki, fmax(share, 0) };
}

static struct hint hint_for_group(const struct run_totals *totals, const struct source_group *group,
				  struct buffer *evidence)
{
	double ipc = named_metric(totals, group, "ipc");
	double retiring = named_metric(totals, group, "tma_retiring,retiring");
	bool overlapped = isnan(retiring) && ipc >= OVERLAPPING_IPC;
	struct weight best = weigh(totals, group, candidates, ipc);
	double runner_up = 0;

	for (size_t i = 1; i < ARRAY_SIZE(candidates); i++) {
		struct weight weight = weigh(totals, group, &candidates[i], ipc);

		runner_up = fmax(runner_up, fmin(weight.share, best.share));
		if (weight.share > best.share)
			best = weight;
	}
	if (best.share >= LARGE_SHARE && best.share >= WELL_AHEAD * runner_up && !overlapped) {
		if (isnan(best.slots))
			buffer_add(evidence, "IPC %.2f, with %.1f %s per thousand instructions",
				   ipc, best.mpki, best.candidate->events);
		else
			buffer_add(evidence, "top-down gives that %.0f%% of the slots",
				   100 * best.slots);
		return best.candidate->hint;
	}
	if (best.share < LARGE_SHARE / 2 &&
	    (retiring >= COMPUTE_BOUND_RETIRING || ipc >= COMPUTE_BOUND_IPC)) {
		if (isnan(ipc))
			buffer_add(evidence, "%.2f of the slots retire", retiring);
		else
			buffer_add(evidence, "IPC %.2f, with few misses of the kinds counted", ipc);
		return compute_bound;
	}
	return no_hint;
}

static bool is_well_counted(const struct source_group *group)
{
	double most = 0;

	for (size_t i = 0; i < group->kind->events.count; i++) {
		if (!event_is_hardware(&group->kind->events.events[i]))
			continue;
		if (figure_coverage(&group->figures[i]) < LEAST_COVERAGE)
			return false;
		most = fmax(most, figure_mean(&group->figures[i]));
	}
	return most >= LEAST_COUNT;
}

/* A program that is not running is either asleep, or ready and kept waiting by other work. */
static struct hint hint_for_idle_time(const struct readiness *looks, double busy,
				      struct buffer *evidence)
{
	double ready = looks->seconds ? fmax(looks->ready / looks->seconds, busy) : busy;
	double waited = ready - busy, asleep = 1 - ready;
	double error = sqrt(busy * (1 - busy) * looks->squares) / looks->seconds;
	bool has_waited = !looks->unknown && waited >= LARGE_SHARE &&
			  waited >= LEAST_STANDARD_ERRORS * error && waited >= WELL_AHEAD * asleep;

	if (!has_waited && !(busy < LEAST_BUSY_SHARE))
		return no_hint;
	buffer_add(evidence, "it ran for %.0f%% of the elapsed time", 100 * busy);
	if (looks->unknown) {
		buffer_add(evidence, "; whether it slept or was waiting for a CPU cannot be told");
		return off_cpu;
	}
	if (!has_waited && asleep >= WELL_AHEAD * waited)
		return not_cpu_bound;
	buffer_add(evidence, ", was ready but kept waiting for about %.0f%%, and slept for %.0f%%",
		   100 * waited, 100 * asleep);
	return has_waited ? waiting : off_cpu;
}

struct hint find_hint(const struct run_totals *totals, struct buffer *evidence)
{
	const struct source_group *only = NULL;
	struct hint idle = no_hint;

	/* A hint is about a whole run, and not about an interval or some of the CPUs. */
	if (totals->at || !totals->group_count || *totals->groups->label || totals->groups->cgroup)
		return no_hint;
	if (!totals->counting->of_cpus && figure_mean(&totals->elapsed) >= LEAST_SECONDS)
		idle = hint_for_idle_time(&totals->readiness, cpus_utilised(totals, totals->groups),
					  evidence);
	if (idle.limit)
		return idle;
	/* A program that ran on two types of core may have had a different limit on each. */
	for_each_item(group, totals->groups, totals->group_count) {
		if (!is_well_counted(group))
			continue;
		if (only)
			return no_hint;
		only = group;
	}
	return only ? hint_for_group(totals, only, evidence) : no_hint;
}
