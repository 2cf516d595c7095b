// SPDX-License-Identifier: MIT
/* A guess at what limits the program. It needs one candidate that is both large and well ahead. */
#include "commands/stat/stat.h"
#include "common/support/text.h"

#include <math.h>

#define LARGE_SHARE 0.25
#define WELL_AHEAD 1.5
#define LEAST_INSTRUCTIONS 1e6
#define LEAST_SECONDS 0.05

enum { MEMORY, BRANCHES, FRONT_END, CANDIDATES };

static const struct {
	const char *kind, *next, *topdown, *mpki, *what;
	double cycles; /* that each event costs, roughly */
} candidates[CANDIDATES] = {
	[MEMORY] = { "memory-bound", "rawpmu profile -e cycles,cache-misses",
		     "tma_memory_bound,backend_bound_memory,backend_bound_by_memory", "cache-mpki",
		     "cache misses", 100 },
	[BRANCHES] = { "mispredicting", "rawpmu profile -e cycles,branch-misses",
		       "tma_bad_speculation,bad_speculation", "branch-mpki", "mispredictions", 16 },
	[FRONT_END] = { "front-end-bound", "rawpmu profile -e cycles,L1-icache-load-misses",
			"tma_frontend_bound,frontend_bound", "icache-mpki",
			"instruction cache misses", 12 },
};

static bool is_well_counted(const struct group *group)
{
	double most = 0;

	for (size_t i = 0; i < group->kind->events.count; i++) {
		if (!event_is_hardware(&group->kind->events.events[i]))
			continue;
		if (coverage_of(&group->figures[i]) < 0.2)
			return false;
		most = fmax(most, mean_of(&group->figures[i]));
	}
	return most >= LEAST_INSTRUCTIONS;
}

static struct hint weigh(const struct results *results, const struct group *group)
{
	double ipc = named_metric(results, group, "ipc"),
	       retiring = named_metric(results, group, "tma_retiring,retiring");
	double shares[CANDIDATES], runner_up = 0;
	char figures[CANDIDATES][128] = { "" };
	struct hint hint = { 0 };
	int best = 0;

	for (int c = 0; c < CANDIDATES; c++) {
		double slots = named_metric(results, group, candidates[c].topdown),
		       mpki = named_metric(results, group, candidates[c].mpki);

		shares[c] =
			fmax(isnan(slots) ? mpki / 1000 * ipc * candidates[c].cycles : slots, 0);
		if (isnan(slots))
			append(figures[c], sizeof(figures[c]),
			       "IPC %.2f, with %.1f %s per thousand instructions", ipc, mpki,
			       candidates[c].what);
		else
			append(figures[c], sizeof(figures[c]),
			       "top-down gives that %.0f%% of the slots", 100 * slots);
		best = shares[c] > shares[best] ? c : best;
	}
	for (int c = 0; c < CANDIDATES; c++)
		runner_up = c == best ? runner_up : fmax(runner_up, shares[c]);
	/* With a high IPC, the misses are being overlapped. */
	if (shares[best] >= LARGE_SHARE && shares[best] >= WELL_AHEAD * runner_up &&
	    !(ipc >= 2 && isnan(retiring))) {
		hint = (struct hint){ candidates[best].kind, "", candidates[best].next };
		copy_text(hint.figures, sizeof(hint.figures), figures[best]);
	} else if (shares[best] < LARGE_SHARE / 2 && (retiring >= 0.5 || ipc >= 2.5)) {
		hint = (struct hint){ "compute-bound", "", "rawpmu profile -e cycles" };
		append(hint.figures, sizeof(hint.figures),
		       isnan(ipc) ? "%.2f of the slots retire" :
				    "IPC %.2f, with few misses of the kinds counted",
		       isnan(ipc) ? retiring : ipc);
	}
	return hint;
}

struct hint find_hint(const struct stat_job *job, const struct results *results)
{
	double busy = cpus_utilised(results, results->groups);
	const struct group *only = NULL;
	struct hint hint = { 0 };

	if (results->at || job->grouping)
		return hint;
	if (!job->of_cpus && busy < 0.3 && mean_of(&results->elapsed) >= LEAST_SECONDS) {
		hint = (struct hint){ "not CPU-bound", "", "perf trace -s" };
		append(hint.figures, sizeof(hint.figures), "it ran for %.0f%% of the elapsed time",
		       100 * busy);
		return hint;
	}
	for (const struct group *group = results->groups; group < results->groups + results->count;
	     group++) {
		if (is_well_counted(group) && only)
			return hint;
		only = is_well_counted(group) ? group : only;
	}
	return only ? weigh(results, only) : hint;
}
