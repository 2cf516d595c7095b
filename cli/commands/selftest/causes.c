// SPDX-License-Identifier: MIT
#include "commands/selftest/causes.h"
#include "commands/selftest/passes.h"
#include "common/events/rules.h"
#include "common/support/array.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "view/cause_text.h"
#include "view/text.h"

/* Passes that are less slow than this could be outdone by the noise of a busy host. */
#define CLEARLY_SLOWER 1.5

/* A prefetcher can hide some misses from an event, or add its own, so these bounds are wide. */
enum { FEWEST_PARTS = 4, MOST_TIMES = 16 };
enum { NS_COLUMN, CYCLES_COLUMN }; /* @tail starts with cycles */

static const struct plant {
	const char *name, *explain_name, *words;
	const struct workload *workload;
	const char *events; /* the first of these that the preset has is to move */
	int64_t expected;
	enum cause cause;
} plants[] = {
	{ "pointer-chase", EXPLAIN_CHECK "chase", "a chase through cold lines", &pointer_chase,
	  "L1-dcache-load-misses,mem_load_uops_retired.l1_miss,cache-misses", CHASE_LOADS,
	  CAUSE_DATA_MISSES },
	{ "random-branch", EXPLAIN_CHECK "branch", "random branches", &random_branch,
	  "branch-misses", RANDOM_BRANCHES / 2, CAUSE_MISPREDICTIONS },
	{ "cold-code", EXPLAIN_CHECK "code", "cold code", &cold_code, "L1-icache-load-misses",
	  CODE_LINES, CAUSE_INSTRUCTION_MISSES },
};

/* The column of the event that is to move, or 0. */
static unsigned int column_for(const struct rawpmu *pmu, const struct plant *plant)
{
	for (unsigned int i = 0; i < rawpmu_event_count(pmu); i++)
		if (is_listed(plant->events, ',', rawpmu_event_name(pmu, i)))
			return 1 + i;
	return 0;
}

static bool check_event(struct checks *checks, const struct plant *plant,
			const struct passes *passes, unsigned int column)
{
	int64_t slow = median_of_passes(passes, column, true),
		ordinary = median_of_passes(passes, column, false), more = slow - ordinary;
	bool moved = more >= plant->expected / FEWEST_PARTS && more <= plant->expected * MOST_TIMES;

	add_check(checks, plant->name, moved ? GOOD : BAD,
		  "%s: %s with %s and %s without, and about %s more is right",
		  passes->session->events.events[column - 1].name, count_cell(slow).text,
		  plant->words, count_cell(ordinary).text, count_cell(plant->expected).text);
	suggest_fix(checks, "do not trust this event%s",
		    may_filter_events(&checks->cpu) ? "; the hypervisor may filter it" : "");
	return moved;
}

static bool is_clearly_slower(const struct passes *passes, unsigned int column)
{
	return (double)median_of_passes(passes, column, true) >=
	       CLEARLY_SLOWER * (double)MAX(median_of_passes(passes, column, false), 1);
}

/* GOOD if @cause comes first, and WARNING if it is named after another. */
static enum grade grade_explanation(const struct explanation *explanation, enum cause cause)
{
	for (size_t i = 0; i < explanation->why.findings.count; i++)
		if (explanation->why.findings.list[i].cause == cause)
			return i || explanation->verdict != TAIL_EXPLAINED ? WARNING : GOOD;
	return BAD;
}

static void check_explanation(struct checks *checks, const struct plant *plant,
			      const struct passes *passes)
{
	/*
	 * An emulator's TSC may count only instructions, and then its cycles have to do for time.
	 */
	unsigned int clock = checks->cpu.emulated && !is_clearly_slower(passes, NS_COLUMN) ?
				     CYCLES_COLUMN :
				     NS_COLUMN;
	struct explanation *explanation;
	SCOPED_BUFFER(text);
	SCOPED_BUFFER(names);

	buffer_add(&text, "passes with %s took %s %s against %s", plant->words,
		   count_cell(median_of_passes(passes, clock, true)).text, clock ? "cycles" : "ns",
		   count_cell(median_of_passes(passes, clock, false)).text);
	if (!is_clearly_slower(passes, clock)) {
		add_check(checks, plant->explain_name, UNKNOWN,
			  "%s, which is too little to explain", buffer_text(&text));
		return;
	}
	explanation = allocate(1, sizeof(*explanation));
	explain_passes(passes, clock, explanation);
	for_each_item(finding, explanation->why.findings.list, explanation->why.findings.count)
		if (finding->cause != CAUSE_UNEXPLAINED)
			buffer_add(&names, "%s%s (%d%%)", names.length ? ", " : "",
				   cause_words(finding->cause), finding->percent);
	buffer_add(&text, "; explain names %s", names.length ? buffer_text(&names) : "nothing");
	add_check(checks, plant->explain_name, grade_explanation(explanation, plant->cause), "%s",
		  buffer_text(&text));
	suggest_fix(checks, "%s should come first; check explain's answers against the counts",
		    cause_words(plant->cause));
	free(explanation);
}

static void check_plant(struct checks *checks, const struct rawpmu *pmu, const struct plant *plant)
{
	unsigned int column = column_for(pmu, plant);
	struct passes passes;

	if (!column) {
		add_check(checks, plant->name, UNKNOWN, "@tail has no event for %s here",
			  plant->words);
		return;
	}
	if (!plant->workload->set_up(!strcmp(rawpmu_event_name(pmu, column - 1), "cache-misses"))) {
		add_check(checks, plant->name, UNKNOWN, "cannot map its memory: %s",
			  errno_text(errno));
		return;
	}
	passes = make_passes(pmu, plant->workload);
	if (passes.count < (size_t)2 * LEAST_TAIL_PASSES * SLOW_PERIOD)
		add_check(checks, plant->name, UNKNOWN, "too many passes were disturbed");
	else if (check_event(checks, plant, &passes, column))
		check_explanation(checks, plant, &passes);
	free(passes.list);
}

/* The events are those with which a user would look for the cause of a tail. */
void check_causes(struct subject *subject)
{
	for_each_item(plant, plants, ARRAY_SIZE(plants)) {
		struct rawpmu *pmu = open_for_check(subject, plant->name, "@tail");

		if (pmu)
			check_plant(&subject->checks, pmu, plant);
		rawpmu_close(pmu);
	}
}
