// SPDX-License-Identifier: MIT
#include "commands/record/survey.h"
#include "common/survey/survey.h"
#include "os/host.h"
#include "os/memory.h"
#include "os/messages.h"
#include "probe/backends/perf_event.h"
#include "rawpmu_device.h"
#include "view/provenance.h"

#include <string.h>
#include <unistd.h>

/* The sets of a program that names no events of its own. */
static unsigned int estimate_sets(const struct cpu *cpu, bool pinned)
{
	struct counter_set set = module_counters(cpu, false);
	struct survey survey = { .turn = 1 };
	struct event_list events = { 0 };
	struct rawpmu_error error;
	struct catalog catalog;
	unsigned int sets;

	set.by_perf = !pinned || access(RAWPMU_DEVICE, R_OK | W_OK);
	set.cycles_only = set.by_perf ? 0 : set.cycles_only;
	set.no_kernel = !perf_may_count_kernel();
	catalog_init(&catalog, cpu);
	if (survey_prepare(&survey, &catalog, &error) || survey_fill(&survey, &events, set, &error))
		die_of(&error);
	if (catalog.problem.code)
		warn("the survey has only the built-in events, because %s", catalog.problem.text);
	sets = survey.sets;
	event_list_free(&events);
	survey_free(&survey);
	catalog_free(&catalog);
	return sets;
}

void start_survey(struct survey_progress *s, int cpu)
{
	struct host host = host_describe(NULL, cpu);

	for (size_t i = 0; i < host.count; i++) {
		unsigned int sets = host.cpus[i].gp && first_of_type(&host, i) ?
					    estimate_sets(&host.cpus[i], cpu != ANY_CPU) :
					    0;

		s->sets = MAX(s->sets, sets);
	}
	free(host.cpus);
	s->on = s->sets;
	if (!s->on)
		warn("there is no PMU, so there are no events to take in turn: recording only times");
}

void note_surveyed_ring(struct survey_progress *s, const struct live_ring *ring)
{
	size_t i = 0;

	s->has_counters |= ring->stream.layout.counters > 0;
	if (!survey_turn_of(&ring->stream))
		return;
	while (i < s->region_count && strcmp(s->regions[i].name, ring->stream.name) != 0)
		i++;
	if (i == s->region_count)
		push(s->regions, s->region_count,
		     (struct surveyed_region){ .name = format_text("%s", ring->stream.name) });
	coverage_add(&s->regions[i].coverage, &ring->stream, ring->passes > ring->uncounted);
}

void announce_survey_runs(const struct survey_progress *s, unsigned int repeats)
{
	if (s->sets * repeats > CAPTURE_MAX_RUNS)
		die(STATUS_USAGE,
		    "%u runs of each of %u sets are more than a capture's limit of %d", repeats,
		    s->sets, CAPTURE_MAX_RUNS);
	warn("the survey will run the command %u times, for %u sets of events, unless the program's "
	     "own events change that",
	     s->sets * repeats, s->sets);
}

void set_survey_run(unsigned int run)
{
	SCOPED_TEXT(request, format_text(SURVEY_REQUEST "%u", run + 1));

	setenv("RAWPMU_SURVEY", request, true);
	/* A library that knows no survey counts this. */
	setenv("RAWPMU_EVENTS", "@tail", true);
}

unsigned int settle_survey_runs(struct survey_progress *s, const struct live *live,
				unsigned int repeats)
{
	unsigned int sets = 0, runs;

	for_each_item(region, s->regions, s->region_count)
		sets = MAX(sets, region->coverage.sets);
	for (size_t i = 0; i < live->count; i++)
		if (live->rings[i]->ring)
			sets = MAX(sets, survey_sets_of(&live->rings[i]->stream));
	if (!sets)
		return 1;
	runs = sets * MIN(repeats, CAPTURE_MAX_RUNS / sets);
	if (sets != s->sets)
		warn("this program needs %u set%s of events, so it runs %u time%s in all", sets,
		     sets == 1 ? "" : "s", runs, runs == 1 ? "" : "s");
	s->sets = sets;
	return runs;
}

void warn_of_survey_gaps(struct survey_progress *s)
{
	if (s->on && !s->failed && !s->region_count) {
		warn("there was no survey: %s",
		     s->has_counters ? "no thread took part. It needs today's librawpmu in the "
				       "program, and a pass to change events at" :
				       "the program counted no events");
		s->failed = true;
	}
	for_each_item(region, s->regions, s->region_count) {
		SCOPED_BUFFER(lines);

		add_survey_gaps(&lines, &region->coverage);
		for (char *rest = lines.bytes, *line; (line = strsep(&rest, "\n")) && *line;)
			warn("region '%s': %s", region->name, line);
	}
}

void survey_progress_free(struct survey_progress *s)
{
	for (size_t i = 0; i < s->region_count; i++) {
		coverage_free(&s->regions[i].coverage);
		free(s->regions[i].name);
	}
	free(s->regions);
}
